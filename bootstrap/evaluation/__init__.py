"""Gold labels, baselines and scores."""
