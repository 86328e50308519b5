"""The work of each stage of a run, as plain functions. `transforms` wraps them."""
