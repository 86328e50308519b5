"""The tasks: word sense disambiguation, word sense induction, and models of whole texts or pairs."""
