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
import org.leafmobile.app.files.Streams;
import org.leafmobile.app.text.Languages;

/** The files that `leafmobile android` puts in the assets. */
public final class ModelAssets {
    private final AssetManager assets;

    public ModelAssets(AssetManager assets) {
        this.assets = assets;
    }

    /** The .tflite holds its card too, but in an appended zip, which Android's ZipFile refuses. */
    public Card card() throws JSONException {
        return new Card(text("card.json"));
    }

    public Languages languages() throws JSONException {
        return new Languages(text("texts.json"));
    }

    /** A record of `leafmobile bench --json`, with the figures that are the same on every device. */
    public JSONObject benchRecord() throws JSONException {
        return new JSONObject(text("bench.json"));
    }

    public Model openModel() throws ModelException {
        try (InputStream asset = assets.open("model.tflite")) {
            // A buffer that the runtime can use as it is: a cheap phone's heap may not hold a model twice.
            ByteBuffer file = ByteBuffer.allocateDirect(asset.available()); // for an asset, all of it
            ReadableByteChannel channel = Channels.newChannel(asset);
            while (channel.read(file) > 0) continue;
            file.flip();
            return open(file);
        } catch (IOException error) {
            throw ModelException.damaged();
        }
    }

    /** Checked first, since a runtime takes most damaged weights without a word. */
    public static Model open(ByteBuffer file) throws ModelException {
        if (!Checksum.isSound(file)) throw ModelException.damaged();
        return new TfliteModel(file);
    }

    private String text(String name) {
        try {
            return new String(Streams.readAll(assets.open(name)), StandardCharsets.UTF_8);
        } catch (IOException error) {
            throw new IllegalStateException("Make the project with `leafmobile android --project`.", error);
        }
    }
}
