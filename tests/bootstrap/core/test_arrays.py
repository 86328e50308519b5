import hashlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.core.arrays import distinct, find, order_by
from sensegrow.bootstrap.core.hashing import hash_strings, hash_text, to_hex


@given(st.sets(st.integers(0, 20)), st.lists(st.integers(0, 20), max_size=30))
def test_find_equals_a_plain_search(keys, queries):
    keys = sorted(keys)
    expected = [keys.index(query) if query in keys else -1 for query in queries]
    assert find(np.array(keys, int), np.array(queries, int)).tolist() == expected


@given(st.lists(st.text(max_size=8), max_size=10))
def test_a_string_has_its_own_hash_in_any_company(strings):
    hashes = hash_strings(strings).tolist()
    assert hashes == [hash_strings([string])[0] for string in strings]
    assert len(set(hashes)) == len(set(strings))


def test_hashes_never_change():
    """Stored models and ids are made of these."""
    assert to_hex(hash_strings(["bank"])).to_pylist() == ["4efa8674aec7be43"]
    assert f"{hash_text('bank'):016x}" == hashlib.sha256(b"bank").hexdigest()[:16]


@given(st.integers(0, 2**32), st.sampled_from([0, 3, 2000]), st.sampled_from([3, 2**20, 2**64]))
def test_order_by_is_lexsort(seed, count, below):
    random = np.random.default_rng(seed)
    first, second = random.integers(5, size=count), random.integers(below, size=count, dtype=np.uint64)
    assert order_by(first, second).tolist() == np.lexsort((second, first)).tolist()
    assert distinct(second).tolist() == sorted(set(second.tolist()))


@given(st.integers(0, 2**32))
def test_keys_that_differ_only_in_their_lowest_bits_are_ordered(seed):
    keys = np.random.default_rng(seed).integers(2**64 - 50, 2**64, size=2000, dtype=np.uint64)
    assert order_by(keys).tolist() == np.argsort(keys, kind="stable").tolist()
