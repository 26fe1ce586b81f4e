"""What a model says of photos, how good that is, and how alike two models are."""
