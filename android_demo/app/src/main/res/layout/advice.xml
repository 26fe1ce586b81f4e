<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/advice"
    style="@style/Column">
    <TextView style="@style/Text.Heading" android:tag="advice" />
    <TextView android:id="@+id/advice_text" style="@style/Text" android:layout_marginTop="6dp" />
</LinearLayout>
