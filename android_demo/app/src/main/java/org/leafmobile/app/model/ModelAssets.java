package org.leafmobile.app.model;

import android.content.res.AssetManager;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.json.JSONException;
import org.json.JSONObject;

/** The three files that `leafmobile android` puts in the assets. */
public final class ModelAssets {
    private final AssetManager assets;

    public ModelAssets(AssetManager assets) {
        this.assets = assets;
    }

    /** The .tflite holds its card too, but in an appended zip, which Android's ZipFile refuses. */
    public Card card() throws JSONException {
        return new Card(text("card.json"));
    }

    public Model openModel() {
        return new TfliteModel(read("model.tflite"));
    }

    /** A record of `leafmobile bench --json`, with the figures that are the same on every device. */
    public JSONObject benchRecord() throws JSONException {
        return new JSONObject(text("bench.json"));
    }

    private String text(String name) {
        return new String(read(name), StandardCharsets.UTF_8);
    }

    private byte[] read(String name) {
        try (DataInputStream asset = new DataInputStream(assets.open(name))) {
            byte[] content = new byte[asset.available()]; // for an asset, all of it
            asset.readFully(content);
            return content;
        } catch (IOException error) {
            throw new IllegalStateException("Make the project with `leafmobile android --project`.", error);
        }
    }
}
