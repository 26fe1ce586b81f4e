<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:autoMirrored="true"
    android:width="22dp" android:height="22dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M9,5l7,7l-7,7"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
