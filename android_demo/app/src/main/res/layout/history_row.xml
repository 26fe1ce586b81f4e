<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Column"
    android:padding="16dp">
    <include layout="@layout/entry_summary" />
    <TextView android:id="@+id/note" style="@style/Text" android:layout_marginTop="6dp" />
</LinearLayout>
