"""A real Android phone, attached by adb."""
