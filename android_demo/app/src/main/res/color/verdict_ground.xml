<?xml version="1.0" encoding="utf-8"?>
<!-- Not green, which would read as "healthy" whatever the words say. -->
<selector xmlns:android="http://schemas.android.com/apk/res/android">
    <item android:color="@color/navy" android:state_activated="true" />
    <item android:color="@color/amber" />
</selector>
