"""Arrays in, an immutable record out. The loops live here, in plain Python."""
