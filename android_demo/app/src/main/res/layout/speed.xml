<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Column">
    <TextView android:id="@+id/problem" style="@style/Text.Problem" />
    <!-- A phone slows down when its screen goes off. -->
    <LinearLayout android:id="@+id/busy" style="@style/Column" android:keepScreenOn="true" android:paddingTop="96dp">
        <ProgressBar android:layout_width="match_parent" android:layout_height="72dp" />
        <TextView style="@style/Text.Heading" android:tag="speed_busy" android:textAlignment="center" />
    </LinearLayout>
    <LinearLayout android:id="@+id/result" style="@style/Column">
        <include layout="@layout/verdict" />
        <TextView
            android:id="@+id/details"
            style="@style/Text"
            android:layout_marginVertical="18dp"
            android:lineSpacingExtra="6dp" />
        <org.leafmobile.app.ui.ButtonRow style="@style/ButtonRow">
            <Button android:id="@+id/share" style="@style/Button.Filled" android:tag="speed_share" />
            <Button android:id="@+id/again" style="@style/Button" android:tag="speed_again" />
        </org.leafmobile.app.ui.ButtonRow>
    </LinearLayout>
</LinearLayout>
