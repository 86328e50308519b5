"""The method, on NumPy, SciPy and Arrow, and the run folder's format. Internal: see docs/transforms.md."""
