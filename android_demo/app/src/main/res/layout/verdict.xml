<?xml version="1.0" encoding="utf-8"?>
<!-- Activated when it is sure. -->
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/verdict"
    style="@style/Column"
    android:layout_marginTop="12dp"
    android:accessibilityLiveRegion="polite"
    android:background="@drawable/rounded"
    android:backgroundTint="@color/verdict_ground"
    android:padding="16dp">
    <TextView android:id="@+id/answer" style="@style/Text.Large" android:textColor="@color/verdict_text" />
    <TextView android:id="@+id/reason" style="@style/Text" android:textColor="@color/verdict_text" />
</LinearLayout>
