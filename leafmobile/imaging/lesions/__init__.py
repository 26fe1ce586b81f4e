"""The classical steps from a photo to its leaf, its lesions and their features. Nothing here needs torch."""
