"""The workflow of each task: how it handles a command's options, and the steps that update its runs."""
