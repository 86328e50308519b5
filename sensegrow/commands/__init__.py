"""The commands. Their docstrings are their help. They import the engine when they run, so that `--help` is quick."""
