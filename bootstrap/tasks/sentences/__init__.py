"""Models of sentences and of pairs: representations, training and search. The word commands import none of it."""
