<?xml version="1.0" encoding="utf-8"?>
<layer-list xmlns:android="http://schemas.android.com/apk/res/android">
    <item android:drawable="@drawable/rounded" />
    <item android:width="230dp" android:height="230dp" android:drawable="@drawable/leaf" android:gravity="center" />
    <item android:gravity="center">
        <vector android:width="130dp" android:height="130dp" android:viewportWidth="40" android:viewportHeight="40">
            <path
                android:pathData="M1,8v-7h7 M32,1h7v7 M39,32v7h-7 M8,39h-7v-7"
                android:strokeColor="@color/green" android:strokeLineCap="round" android:strokeLineJoin="round"
                android:strokeWidth="1.2" />
        </vector>
    </item>
</layer-list>
