<?xml version="1.0" encoding="utf-8"?>
<CheckedTextView xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/choice"
    style="@style/Text"
    android:checkMark="?android:listChoiceIndicatorSingle"
    android:gravity="center_vertical"
    android:minHeight="60dp"
    android:paddingHorizontal="16dp"
    android:paddingVertical="8dp" />
