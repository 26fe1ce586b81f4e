"""A network as a short list of plain operations, which is quantised once and written to every format."""
