"""Audits: measure a run's precision, recall and true counts from the answers about a random sample."""
