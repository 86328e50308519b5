"""A pretrained Transformer as a source of evidence. Some need PyTorch, from the extra `neural`."""
