"""A pretrained Transformer as a source of evidence. It needs the extra `encoder`, and `neural` for PyTorch."""
