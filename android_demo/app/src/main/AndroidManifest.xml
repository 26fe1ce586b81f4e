<?xml version="1.0" encoding="utf-8"?>
<!-- No permissions: the camera and the gallery are other apps, and nothing leaves the phone. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android">
    <application
        android:name="org.leafmobile.app.ui.LeafApp"
        android:allowBackup="false"
        android:icon="@mipmap/launcher"
        android:label="@string/app_name"
        android:supportsRtl="true"
        android:theme="@style/Sunlight">

        <!-- Without singleTask, Android may drop a second share and show the answer to the first. -->
        <activity
            android:name="org.leafmobile.app.ui.MainActivity"
            android:exported="true"
            android:launchMode="singleTask">
            <intent-filter>
                <action android:name="android.intent.action.MAIN" />
                <category android:name="android.intent.category.LAUNCHER" />
            </intent-filter>
            <intent-filter>
                <action android:name="android.intent.action.SEND" />
                <action android:name="android.intent.action.SEND_MULTIPLE" />
                <category android:name="android.intent.category.DEFAULT" />
                <data android:mimeType="image/*" />
            </intent-filter>
        </activity>
        <activity
            android:name="org.leafmobile.app.ui.BenchmarkActivity"
            android:exported="false"
            android:label="@string/speed_title" />
        <activity
            android:name="org.leafmobile.app.ui.CardActivity"
            android:exported="false"
            android:label="@string/card_title" />

        <provider
            android:name="org.leafmobile.app.photo.CaptureProvider"
            android:authorities="${applicationId}.capture"
            android:exported="false"
            android:grantUriPermissions="true" />
    </application>
</manifest>
