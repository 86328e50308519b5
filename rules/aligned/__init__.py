"""Naturally aligned text: the translation in a parallel sentence picks the sense (Diab and Resnik 2002)."""
