"""The workflow of each task: what it makes of a command, and the steps of its intakes."""
