"""From a float graph to an int8 graph that gives the same answers."""
