"""Ways to go from a recording to a Network."""
