<?xml version="1.0" encoding="utf-8"?>
<!-- `leafmobile android` rewrites this file. -->
<resources>
    <string name="app_name" formatted="false">"leafmobile"</string>
    <string name="model_sha256" translatable="false" />
    <integer name="runtime_alignment">16384</integer>
</resources>
