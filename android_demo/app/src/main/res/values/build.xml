<?xml version="1.0" encoding="utf-8"?>
<!-- `leafmobile android` rewrites this file. -->
<resources>
    <string name="app_name" formatted="false" translatable="false">"leafmobile"</string>
    <integer name="runtime_alignment">16384</integer>
</resources>
