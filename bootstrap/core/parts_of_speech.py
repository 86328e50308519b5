"""The four open-class parts of speech: their letters in labels, their names, and their indices in arrays."""

POS = "nvar"
POS_NAMES = ("noun", "verb", "adjective", "adverb")
NOUN, VERB, ADJECTIVE, ADVERB = range(4)
