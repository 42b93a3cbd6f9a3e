"""Questions about a network that has been inferred."""
