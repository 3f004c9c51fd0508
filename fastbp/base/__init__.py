"""What every other package builds on: errors, limits, randomness, arrays and safe writes."""
