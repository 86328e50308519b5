"""Grow labelled texts and pairs. A class is a sense of a task that has no target word."""
