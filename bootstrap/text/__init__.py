"""Tokenisation, sentence splitting, and what these need to know of each language."""
