"""A trained network, its file, and what can be done with it without training."""
