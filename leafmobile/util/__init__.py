"""What any program needs: errors, files, text, progress, outside programs and processes."""
