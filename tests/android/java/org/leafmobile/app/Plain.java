package org.leafmobile.app;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONObject;
import org.leafmobile.app.model.Answer;
import org.leafmobile.app.model.Card;
import org.leafmobile.app.model.Diagnosis;
import org.leafmobile.app.model.Latency;
import org.leafmobile.app.model.Model;
import org.leafmobile.app.model.ModelAssets;
import org.leafmobile.app.model.ModelException;
import org.leafmobile.app.model.TfliteModel;
import org.leafmobile.app.photo.Preprocessing;
import org.leafmobile.app.photo.Rows;

/** Runs a class that needs no Android on each case of a JSON file, and prints the results for Python. */
public final class Plain {
    private static final Path ASSETS = Path.of("project/app/src/main/assets");

    public static void main(String[] arguments) throws Exception {
        JSONArray cases = new JSONArray(Files.readString(Path.of(arguments[1])));
        JSONArray results = new JSONArray();
        for (int i = 0; i < cases.length(); i++) {
            results.put(switch (arguments[0]) {
                case "resize" -> resize(cases.getJSONObject(i));
                case "answer" -> answer(ints(cases.getJSONArray(i)));
                case "diagnose" -> diagnose(cases.getJSONObject(i));
                case "open" -> open(Path.of(cases.getString(i)));
                case "latency" -> latency(cases.getJSONArray(i));
                default -> throw new IllegalArgumentException(arguments[0]);
            });
        }
        System.out.println(results);
    }

    private static JSONArray resize(JSONObject picture) throws Exception {
        int[] colours = ints(picture.getJSONArray("colours"));
        int width = picture.getInt("width");
        Rows rows = new Rows() {
            public int width() {
                return width;
            }

            public int height() {
                return colours.length / width;
            }

            public void read(int y, int[] row) {
                System.arraycopy(colours, y * row.length, row, 0, row.length);
            }
        };
        Preprocessing preprocessing = new Preprocessing(picture.getJSONObject("preprocessing"));
        int fullWidth = picture.optInt("full_width", width);
        return new JSONArray(preprocessing.apply(rows, fullWidth, picture.optInt("full_height", rows.height())));
    }

    private static Object answer(int[] pixels) throws Exception {
        byte[] file = Files.readAllBytes(ASSETS.resolve("model.tflite"));
        try (Model model = new TfliteModel(ByteBuffer.allocateDirect(file.length).put(file))) {
            Answer answer = model.answer(pixels);
            return new JSONArray(answer.probabilities).put(answer.familiarity).put(model.runtime());
        } catch (LinkageError error) {
            return "cannot load";
        }
    }

    private static String open(Path path) throws Exception {
        byte[] file = Files.readAllBytes(path);
        try (Model model = ModelAssets.open(ByteBuffer.allocateDirect(file.length).put(file).flip())) {
            return "opened";
        } catch (ModelException error) {
            return error.word;
        }
    }

    /** Each photo is its probabilities, then its familiarity. */
    private static JSONArray diagnose(JSONObject plant) throws Exception {
        JSONArray photos = plant.getJSONArray("photos");
        Card card = new Card(Files.readString(ASSETS.resolve("card.json")));
        List<Answer> answers = new ArrayList<>();
        for (int i = 0; i < photos.length(); i++) {
            JSONArray photo = photos.getJSONArray(i);
            float[] probabilities = new float[card.labels.size()];
            for (int k = 0; k < probabilities.length; k++) probabilities[k] = (float) photo.getDouble(k);
            answers.add(new Answer(probabilities, (float) photo.getDouble(probabilities.length)));
        }
        Diagnosis diagnosis = new Diagnosis(card, answers, plant.getString("crop"));
        Diagnosis.Guess best = diagnosis.guesses.get(0);
        return new JSONArray()
                .put(card.labels.indexOf(best.label))
                .put(best.probability)
                .put(diagnosis.sure() ? JSONObject.NULL : diagnosis.doubt.name().toLowerCase());
    }

    private static JSONArray latency(JSONArray times) throws Exception {
        double[] milliseconds = new double[times.length()];
        for (int i = 0; i < milliseconds.length; i++) milliseconds[i] = times.getDouble(i);
        Latency latency = new Latency(milliseconds);
        return new JSONArray().put(latency.median).put(latency.p90).put(latency.spread);
    }

    private static int[] ints(JSONArray numbers) throws Exception {
        int[] ints = new int[numbers.length()];
        for (int i = 0; i < ints.length; i++) ints[i] = numbers.getInt(i);
        return ints;
    }
}
