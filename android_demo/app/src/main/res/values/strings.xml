<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="welcome">What is wrong with my plant?</string>
    <string name="tip_close">Fill the picture with one leaf.</string>
    <string name="tip_light">Use daylight, without glare.</string>
    <string name="tip_sharp">Hold still, so that it is sharp.</string>
    <string name="take_photo">Take photo</string>
    <string name="next_plant">New plant</string>
    <string name="start_again">Start again</string>
    <string name="gallery">Gallery</string>
    <string name="looking">Looking at the leaf…</string>

    <string name="confidence">%1$s confidence</string>
    <string name="runners_up">Less likely</string>
    <string name="not_sure">Not sure</string>
    <string name="undecided">No answer stands out.</string>
    <plurals name="unfamiliar">
        <item quantity="one">This does not look like the leaves that the app knows.</item>
        <item quantity="other">These do not look like the leaves that the app knows.</item>
    </plurals>
    <string name="closest">Closest guesses</string>
    <string name="retake">Try another photo</string>
    <string name="photo_number">Photo %1$d of the plant</string>
    <string name="photos_of_one_plant">%1$d photos, taken as one plant</string>
    <string name="left_out">Not used</string>
    <string name="add">Add a photo of this plant</string>
    <string name="add_camera">Take</string>
    <string name="add_camera_spoken">Take another photo of this plant</string>
    <string name="add_gallery">Choose</string>
    <string name="add_gallery_spoken">Choose more photos of this plant</string>
    <string name="caution">The app can be wrong. Ask an adviser before you spray or pull up a crop.</string>

    <plurals name="unreadable">
        <item quantity="one">%1$d file could not be read. It may be damaged, or not a photo. Try another.</item>
        <item quantity="other">%1$d files could not be read. They may be damaged, or not photos. Try others.</item>
    </plurals>
    <string name="too_many">Only the first %1$d photos were used.</string>
    <string name="no_camera">This phone has no camera app.</string>
    <string name="no_gallery">This phone has no app to choose photos with.</string>
    <string name="no_runtime">This copy of the app cannot run its model on this phone. Ask whoever gave it to you for another. It may need a smaller model, or to be made for 16 KB memory pages.</string>

    <string name="speed_title">Speed test</string>
    <string name="speed_busy">Timing the model…</string>
    <string name="speed_median">%1$.1f ms a photo</string>
    <string name="speed_method">The model alone: the median of %1$d runs on one thread.</string>
    <string name="speed_details">Nine runs in ten: within %1$.1f ms\nLoading the model: %2$.0f ms\nPhone: %3$s\nRuntime: %4$s</string>
    <string name="speed_share">Share as JSON</string>
    <string name="speed_again">Test again</string>

    <string name="card_title">About the model</string>
    <string name="card_accuracy">Accuracy</string>
    <string name="card_score">Right on %1$s of %2$d photos that were kept out of its training. On photos from your own field it may do much worse.</string>
    <string name="card_not_sure">It says so when its confidence is below %1$s, or when a photo is unlike those it learned from.</string>
    <string name="card_labels">What it can name</string>
    <string name="card_privacy">Your photos</string>
    <string name="card_privacy_text">The app keeps none, sends none, and needs no signal.</string>
    <string name="card_network">Network</string>
    <string name="card_shape">%1$s, on photos of %2$d × %2$d pixels</string>
    <string name="card_credits">Credits</string>
    <string name="card_software">Made with leafmobile and run by TensorFlow Lite, both under the Apache License 2.0.</string>
</resources>
