import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegrow.pages.concordance import sides

TEXT = st.text(st.sampled_from("ab  é🏦"), max_size=12)
SPANS = pa.schema({"text": pa.string(), "start": pa.int32(), "end": pa.int32()})


def plain_sides(before, occurrence, after, width):
    if len(before) > width:
        before = before[-width:].split(" ", 1)[-1]
    if len(after) > width:
        after = after[:width].rpartition(" ")[0] or after[:width]
    return {"before": before, "occurrence": occurrence, "after": after}


@settings(derandomize=True)
@given(st.lists(st.tuples(TEXT, TEXT, TEXT), max_size=5), st.integers(1, 8))
def test_each_side_is_cut_between_words_to_fit(parts, width):
    rows = [{"text": "".join(row), "start": len(row[0]), "end": len(row[0] + row[1])} for row in parts]
    cut = pa.table(sides(pa.Table.from_pylist(rows, SPANS), width))
    assert cut.to_pylist() == [plain_sides(*row, width) for row in parts]
