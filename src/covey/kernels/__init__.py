"""Compiled inner steps. Each is serial, releases the GIL and allocates nothing."""
