"""A person's review of a run's labels: active learning, audits of precision, and the search for rows to correct."""
