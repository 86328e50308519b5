"""Export a run's labels as JSON Lines, CSV or XML, or its model without the corpus."""
