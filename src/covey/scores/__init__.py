"""Partitions become numbers."""
