<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    style="@style/Column"
    android:layout_height="match_parent"
    android:fitsSystemWindows="true">

    <ScrollView android:layout_width="match_parent" android:layout_height="0dp" android:layout_weight="1">
        <LinearLayout style="@style/Column" android:paddingHorizontal="16dp">
            <TextView
                android:id="@+id/name"
                style="@style/Text.Heading"
                android:layout_marginTop="12dp"
                android:text="@string/app_name" />
            <TextView android:id="@+id/problem" style="@style/Text.Problem" />
            <include layout="@layout/welcome" />
            <LinearLayout android:id="@+id/busy" style="@style/Column" android:paddingTop="96dp">
                <ProgressBar android:layout_width="match_parent" android:layout_height="72dp" />
                <TextView style="@style/Text.Heading" android:text="@string/looking" android:textAlignment="center" />
            </LinearLayout>
            <include layout="@layout/result" />
            <LinearLayout android:id="@+id/links" style="@style/Row" android:paddingVertical="8dp">
                <Button android:id="@+id/card" style="@style/Button.Link" android:text="@string/card_title" />
                <Button android:id="@+id/speed" style="@style/Button.Link" android:text="@string/speed_title" />
            </LinearLayout>
        </LinearLayout>
    </ScrollView>

    <LinearLayout
        android:id="@+id/sources"
        style="@style/Row"
        android:background="@color/pale_green"
        android:paddingHorizontal="16dp"
        android:paddingVertical="10dp">
        <Button android:id="@+id/camera" style="@style/Button.Filled" android:drawableTop="@drawable/camera" />
        <Button
            android:id="@+id/gallery"
            style="@style/Button"
            android:layout_marginStart="12dp"
            android:drawableTop="@drawable/gallery"
            android:text="@string/gallery" />
    </LinearLayout>
</LinearLayout>
