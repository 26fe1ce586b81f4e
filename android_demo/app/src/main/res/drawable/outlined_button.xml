<?xml version="1.0" encoding="utf-8"?>
<ripple xmlns:android="http://schemas.android.com/apk/res/android" android:color="@color/ripple">
    <item>
        <shape>
            <corners android:radius="14dp" />
            <solid android:color="@color/paper" />
            <stroke android:width="2dp" android:color="@color/green" />
        </shape>
    </item>
</ripple>
