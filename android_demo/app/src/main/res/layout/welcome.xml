<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/welcome"
    style="@style/Column">
    <TextView style="@style/Text.Large" android:layout_marginVertical="12dp" android:tag="welcome" />
    <View
        android:layout_width="match_parent"
        android:layout_height="160dp"
        android:layout_marginBottom="8dp"
        android:background="@drawable/viewfinder" />
    <include layout="@layout/tips" />
</LinearLayout>
