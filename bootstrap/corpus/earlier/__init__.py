"""How earlier releases read files. A run knows its documents by their text, so these modules must never change it."""
