"""Work on pixels alone: resizing, augmentation, and outlining leaves and lesions."""
