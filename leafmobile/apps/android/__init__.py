"""The demo app with a model inside: as a project for Android Studio, or built into a signed APK."""

DEFAULT_NAME = "leafmobile"
DEFAULT_ID = "org.leafmobile.demo"
