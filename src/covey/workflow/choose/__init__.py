"""Score every candidate on the sample, pick one, and say why."""
