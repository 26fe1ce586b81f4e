<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="30dp" android:height="30dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M2,12a10,10 0 1,0 20,0a10,10 0 1,0 -20,0 M3,9h18 M3,15h18 M12,2c-6,5 -6,15 0,20c6,-5 6,-15 0,-20"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
