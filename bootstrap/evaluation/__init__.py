"""Predict the senses in gold sets with a model or a baseline, and score the predictions."""
