"""The Python API. Only the functions that run pipelines import Beam."""
