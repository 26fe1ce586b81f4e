"""The Android app with a model inside: as a project for Android Studio, or built into a signed APK."""
