"""The stages that differ for embeddings and text: the search, the model and the description."""
