"""Readers of formats in which prose is mixed with markup or annotations.

Each format has its own module, with a `read` function, so that its library is imported only when it is needed.
"""
