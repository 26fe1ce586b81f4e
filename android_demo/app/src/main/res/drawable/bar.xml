<?xml version="1.0" encoding="utf-8"?>
<layer-list xmlns:android="http://schemas.android.com/apk/res/android">
    <item android:id="@android:id/background" android:drawable="@drawable/rounded" />
    <item android:id="@android:id/progress">
        <scale android:drawable="@color/green" android:scaleWidth="100%" />
    </item>
</layer-list>
