"""Bytes become batches of typed columns."""
