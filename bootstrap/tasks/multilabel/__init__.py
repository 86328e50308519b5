"""Multi-label text classification: each text gets any number of the classes, and each class its own probability."""
