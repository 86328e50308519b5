"""Answer gold sets with a model or a baseline, and score the answers."""
