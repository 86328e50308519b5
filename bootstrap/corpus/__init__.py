"""Reading a corpus: from the user's paths to batches of documents, and the ledger of what a run has read."""
