<?xml version="1.0" encoding="utf-8"?>
<merge xmlns:android="http://schemas.android.com/apk/res/android">
    <TextView style="@style/Text.Tip" android:text="@string/tip_close" />
    <TextView style="@style/Text.Tip" android:text="@string/tip_light" />
    <TextView style="@style/Text.Tip" android:text="@string/tip_sharp" />
</merge>
