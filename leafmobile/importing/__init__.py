"""From a classifier that was trained elsewhere to a run folder."""
