"""Coders for batches. Beam measures some elements between fused steps by encoding them, which would copy them whole."""

import pickle
from typing import Any

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.text.prepared import Prepared


class _Weighed(beam.coders.Coder):
    """A coder for a value that knows its size."""

    def encode(self, value: Any) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: Prepared | pa.Table) -> int:
        return value.nbytes


beam.coders.registry.register_coder(Prepared, _Weighed)
beam.coders.registry.register_coder(pa.Table, _Weighed)
PREPARED_BATCH = tuple[str, Prepared]
TABLE_BATCH = tuple[str, pa.Table]
