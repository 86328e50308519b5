"""Errors, settings, array helpers and Numba kernels, which every other layer uses."""
