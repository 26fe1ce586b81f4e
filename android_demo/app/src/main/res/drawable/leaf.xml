<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="108dp" android:height="108dp" android:viewportWidth="108" android:viewportHeight="108">
    <path android:fillColor="#3E9B4F" android:pathData="M39,69C29,50 45,33 75,33C75,63 58,79 39,69z" />
    <path
        android:pathData="M34,74L66,42 M47,61v-11 M47,61h11 M56,52v-8 M56,52h8"
        android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeWidth="2" />
    <path
        android:fillColor="@color/amber"
        android:pathData="M60,57a2.4,2.4 0 1,0 4.8,0a2.4,2.4 0 1,0 -4.8,0 M49,66a1.8,1.8 0 1,0 3.6,0a1.8,1.8 0 1,0 -3.6,0 M49,45a1.6,1.6 0 1,0 3.2,0a1.6,1.6 0 1,0 -3.2,0" />
</vector>
