"""A model becomes a file, and labels become a table."""
