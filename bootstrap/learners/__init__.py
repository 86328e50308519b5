"""Statistical models. They work on feature matrices and scores, and know nothing of text."""
