"""From documents to tokens, sentences, lemmas and parts of speech."""
