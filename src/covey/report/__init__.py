"""A summary becomes figures and a page."""
