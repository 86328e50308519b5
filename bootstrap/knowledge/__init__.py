"""Wordnets: find them, compile them to arrays, and look things up in them."""
