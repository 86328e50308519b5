"""Languages other than English: their grammatical words, their inflections and their word edges."""
