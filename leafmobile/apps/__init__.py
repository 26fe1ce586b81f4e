"""What puts a model in people's hands: the Android app, the web app, and what the two share."""

DEFAULT_NAME = "leafmobile"
