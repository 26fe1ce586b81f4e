<?xml version="1.0" encoding="utf-8"?>
<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="0dp"
    android:layout_height="wrap_content"
    android:layout_margin="3dp"
    android:layout_weight="1">
    <ImageView
        android:id="@+id/picture"
        android:layout_width="match_parent"
        android:layout_height="wrap_content"
        android:adjustViewBounds="true"
        android:maxHeight="140dp" />
    <TextView
        android:id="@+id/left_out"
        style="@style/Text"
        android:layout_gravity="bottom"
        android:background="@color/amber"
        android:text="@string/left_out"
        android:textAlignment="center"
        android:textSize="18sp" />
</FrameLayout>
