"""The words to label, their senses, and the examples that people labelled."""
