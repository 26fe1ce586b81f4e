<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:autoMirrored="true"
    android:width="30dp" android:height="30dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M20,12h-16 M11,5l-7,7l7,7"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
