<?xml version="1.0" encoding="utf-8"?>
<merge xmlns:android="http://schemas.android.com/apk/res/android">
    <TextView style="@style/Text.Tip" android:tag="tip_close" />
    <TextView style="@style/Text.Tip" android:tag="tip_light" />
    <TextView style="@style/Text.Tip" android:tag="tip_sharp" />
</merge>
