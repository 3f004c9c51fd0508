"""Training: all that lies between a caller's data and a `Run`, except the equations themselves."""
