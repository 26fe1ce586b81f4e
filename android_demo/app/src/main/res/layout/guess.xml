<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Column"
    android:layout_marginTop="6dp"
    android:focusable="true">
    <LinearLayout style="@style/Row">
        <TextView android:id="@+id/label" style="@style/Text" android:layout_width="0dp" android:layout_weight="1" />
        <TextView
            android:id="@+id/percent"
            style="@style/Text"
            android:layout_width="wrap_content"
            android:layout_marginStart="12dp"
            android:textStyle="bold" />
    </LinearLayout>
    <ProgressBar
        android:id="@+id/bar"
        style="?android:progressBarStyleHorizontal"
        android:layout_width="match_parent"
        android:layout_height="8dp"
        android:layout_marginTop="2dp"
        android:importantForAccessibility="no"
        android:progressDrawable="@drawable/bar" />
</LinearLayout>
