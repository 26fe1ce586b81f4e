"""Running a file, whoever wrote it: a module for each format, with the functions of `runtime.Runtime`."""
