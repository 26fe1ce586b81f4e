"""Writing a graph as a file: a package for each format, with the function of `backend.Backend`."""
