"""The model of a table: its columns, their encodings, and a weighted mean of networks."""
