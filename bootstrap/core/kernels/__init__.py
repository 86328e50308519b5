"""Numba kernels: the loops in which tagging spends most of its time. NumPy would copy every row that they select.

Tables are flat and indices unsigned throughout, because Numba reference-counts a view of a row and tests a signed
index for being negative. `count += U(condition)` avoids a branch that the processor would often mispredict.
tests/bootstrap/core compares each kernel with a short, obvious version.
"""
