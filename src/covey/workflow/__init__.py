"""The stages that take a table to named groups."""
