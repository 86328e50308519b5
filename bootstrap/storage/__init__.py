"""Files: the seam on `pyarrow.fs`, array bundles, label shards and the run folder."""
