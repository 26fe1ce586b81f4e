<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Row"
    android:gravity="center_vertical"
    android:paddingEnd="16dp">
    <ImageButton android:id="@+id/back" style="@style/IconButton" android:src="@drawable/back" android:tag="back" />
    <TextView android:id="@+id/title" style="@style/Text.Title" />
</LinearLayout>
