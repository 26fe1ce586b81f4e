<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="30dp" android:height="30dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M6,6l12,12 M18,6l-12,12"
        android:strokeColor="@color/ink" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
