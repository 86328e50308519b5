"""The words to label and their senses."""
