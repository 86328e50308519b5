"""The run's folder and manifest, and the detection of files and edits that the run has not read yet."""
