<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/result"
    style="@style/Column">
    <include layout="@layout/verdict" />

    <LinearLayout
        style="@style/Column"
        android:layout_marginTop="12dp"
        android:background="@drawable/rounded"
        android:padding="6dp">
        <LinearLayout android:id="@+id/photos" style="@style/Row" />
        <LinearLayout android:id="@+id/more_photos" style="@style/Row" />
        <TextView
            android:id="@+id/photo_count"
            style="@style/Text"
            android:textAlignment="center"
            android:textSize="18sp" />
    </LinearLayout>

    <LinearLayout android:id="@+id/advice" style="@style/Column">
        <TextView style="@style/Text.Heading" android:text="@string/retake" />
        <include layout="@layout/tips" />
    </LinearLayout>

    <TextView android:id="@+id/guesses_title" style="@style/Text.Heading" />
    <LinearLayout android:id="@+id/guesses" style="@style/Column" />

    <LinearLayout android:id="@+id/add" style="@style/Column">
        <TextView style="@style/Text.Heading" android:text="@string/add" />
        <LinearLayout style="@style/Row" android:layout_marginTop="8dp">
            <Button
                android:id="@+id/add_camera"
                style="@style/Button"
                android:contentDescription="@string/add_camera_spoken"
                android:drawableStart="@drawable/camera"
                android:text="@string/add_camera" />
            <Button
                android:id="@+id/add_gallery"
                style="@style/Button"
                android:layout_marginStart="12dp"
                android:contentDescription="@string/add_gallery_spoken"
                android:drawableStart="@drawable/gallery"
                android:text="@string/add_gallery" />
        </LinearLayout>
    </LinearLayout>

    <TextView
        style="@style/Text"
        android:layout_marginTop="18dp"
        android:text="@string/caution"
        android:textSize="18sp" />
</LinearLayout>
