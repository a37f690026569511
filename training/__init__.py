"""Trains the ranker that chooses among candidates, on generated problems alone."""
