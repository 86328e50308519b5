"""Files in which the prose stands among markup or annotations."""
