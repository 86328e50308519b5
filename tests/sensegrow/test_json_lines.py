import datetime

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.export.json_lines import json_lines, jsonl_blocks

TEXT = st.text(st.sampled_from('a é"\\\n\r\x00\x1f\x7f\x85\u2028\u2029…🏦<'), max_size=6)
COLUMNS = {
    "text": (pa.string(), TEXT),
    'a "kept"\n field': (pa.string(), st.none() | TEXT),
    "start": (pa.int32(), st.none() | st.integers(-(2**31), 2**31 - 1)),
    "confidence": (pa.float64(), st.none() | st.floats()),
    "is_new": (pa.bool_(), st.none() | st.booleans()),
    "day": (pa.date32(), st.none() | st.dates(datetime.date(1900, 1, 1))),
    "labels": (pa.list_(pa.string()), st.none() | st.lists(TEXT, max_size=2)),
    "sense": (pa.dictionary(pa.int32(), pa.string()), st.none() | TEXT),
    "last": (pa.string(), TEXT),
}


@settings(derandomize=True)
@given(st.lists(st.fixed_dictionaries({name: values for name, (_, values) in COLUMNS.items()})), st.integers(0, 2))
def test_a_table_is_encoded_as_its_rows_are(rows, skipped):
    table = pa.Table.from_pylist(rows, pa.schema({name: kind for name, (kind, _) in COLUMNS.items()}))[skipped:]
    assert b"".join(jsonl_blocks([table, table])) == 2 * json_lines(table.to_pylist())


def test_many_batches_keep_their_order():
    table = pa.table({"row": range(55_000)})
    assert b"".join(jsonl_blocks([table])).splitlines() == [b'{"row":%d}' % row for row in range(55_000)]
