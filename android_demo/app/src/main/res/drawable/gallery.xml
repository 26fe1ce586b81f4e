<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="30dp" android:height="30dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M2,4h20v16h-20z M2,17l6,-7l6,7l3,-3l5,5 M16,9a1,1 0 1,0 2,0a1,1 0 1,0 -2,0"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
