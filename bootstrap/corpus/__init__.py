"""Reading a corpus: from the user's paths to batches of documents, and the record of which ones a run has read."""
