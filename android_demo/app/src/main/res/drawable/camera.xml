<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="30dp" android:height="30dp" android:viewportWidth="24" android:viewportHeight="24">
    <path
        android:pathData="M2,7h5l2,-3h6l2,3h5v13h-20z M8,13a4,4 0 1,0 8,0a4,4 0 1,0 -8,0"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
        android:strokeWidth="2" />
</vector>
