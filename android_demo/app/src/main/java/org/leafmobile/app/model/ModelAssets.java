package org.leafmobile.app.model;

import android.content.res.AssetManager;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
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
        ByteBuffer content = read(name);
        byte[] bytes = new byte[content.remaining()];
        content.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** Into a buffer that the runtime can use as it is: a cheap phone's heap may not hold a model twice. */
    private ByteBuffer read(String name) {
        try (InputStream asset = assets.open(name)) {
            ByteBuffer content = ByteBuffer.allocateDirect(asset.available()); // for an asset, all of it
            ReadableByteChannel channel = Channels.newChannel(asset);
            while (channel.read(content) > 0) continue;
            content.flip();
            return content;
        } catch (IOException error) {
            throw new IllegalStateException("Make the project with `leafmobile android --project`.", error);
        }
    }
}
