"""The task of `grow --terms`: find the mentions of a terminology's concepts in a corpus."""
