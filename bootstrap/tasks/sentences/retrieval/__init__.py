"""Search a collection of texts, and evaluate the rankings."""
