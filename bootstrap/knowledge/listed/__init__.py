"""Listed wordnets, meaning those that come as one file: WN-LMF, or a tab file of the Open Multilingual Wordnet."""
