<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Column">
    <TextView android:id="@+id/problem" style="@style/Text.Problem" />
    <!-- A phone slows down when its screen goes off. -->
    <LinearLayout android:id="@+id/busy" style="@style/Column" android:keepScreenOn="true" android:paddingTop="96dp">
        <ProgressBar android:layout_width="match_parent" android:layout_height="72dp" />
        <TextView style="@style/Text.Heading" android:text="@string/speed_busy" android:textAlignment="center" />
    </LinearLayout>
    <LinearLayout android:id="@+id/result" style="@style/Column">
        <include layout="@layout/verdict" />
        <TextView
            android:id="@+id/details"
            style="@style/Text"
            android:layout_marginVertical="18dp"
            android:lineSpacingExtra="6dp" />
        <LinearLayout style="@style/Row">
            <Button android:id="@+id/share" style="@style/Button.Filled" android:text="@string/speed_share" />
            <Button
                android:id="@+id/again"
                style="@style/Button"
                android:layout_marginStart="12dp"
                android:text="@string/speed_again" />
        </LinearLayout>
    </LinearLayout>
</LinearLayout>
