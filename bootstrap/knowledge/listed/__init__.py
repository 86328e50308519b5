"""Wordnets that come as one file ("listed" wordnets): WN-LMF, or a tab file of the Open Multilingual Wordnet."""
