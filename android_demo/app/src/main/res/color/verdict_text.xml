<?xml version="1.0" encoding="utf-8"?>
<selector xmlns:android="http://schemas.android.com/apk/res/android">
    <item android:color="@color/paper" android:state_activated="true" />
    <item android:color="@color/ink" />
</selector>
