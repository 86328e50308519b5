"""Import Beam quietly. A plain import warns of missing Google libraries, and so configures the root logger."""

import importlib
import logging

logging.getLogger().addHandler(_sink := logging.NullHandler())
try:
    importlib.import_module("apache_beam")
finally:
    logging.getLogger().removeHandler(_sink)
