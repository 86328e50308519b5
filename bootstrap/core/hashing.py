"""Hashes that are the same in every process and release: ids and stored models depend on them."""

import binascii
import hashlib

import numpy as np
import pyarrow as pa

from .arrays import Array, string_buffers, strings_from

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(values: Array) -> Array:
    """Scatter integers over 64 bits, one to one (the SplitMix64 finaliser)."""
    bits = values.astype(np.uint64) + _GOLDEN
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def unmix(bits: Array) -> Array:
    """The inverse of `mix`."""
    for shift, multiplier in ((31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1)):
        bits = bits ^ bits >> np.uint64(shift) ^ bits >> np.uint64(2 * shift)
        bits = bits * np.uint64(pow(multiplier, -1, 1 << 64))
    return bits - _GOLDEN


def hash_pair(first: Array, second: Array | int) -> Array:
    """The hash of an ordered pair, of which the first is a hash already."""
    return mix(first * _GOLDEN + np.asarray(second).astype(np.uint64))


def hash_rows(values: Array, offsets: Array) -> Array:
    """One hash for each row of a ragged array of integers."""
    lengths = np.diff(offsets)
    place = np.arange(len(values)) - np.repeat(offsets[:-1], lengths)
    multipliers = mix(np.arange(lengths.max(initial=0))) | np.uint64(1)
    sums = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(multipliers[place] * values, out=sums[1:])
    return hash_pair(sums[offsets[1:]] - sums[offsets[:-1]], lengths)


def hash_strings(strings: pa.Array | list[str]) -> Array:
    offsets, data = string_buffers(pa.array(strings, pa.string()) if isinstance(strings, list) else strings)
    return hash_rows(data, offsets)


def hash_text(text: str) -> int:
    """A hash of one text of any length."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def to_hex(hashes: Array) -> pa.Array:
    """Sixteen hexadecimal digits for each hash; they sort as the hashes do."""
    digits = binascii.hexlify(hashes.astype(">u8").tobytes())
    return strings_from(np.arange(len(hashes) + 1, dtype=np.int32) * 16, np.frombuffer(digits, np.uint8))


def from_hex(digits: pa.Array) -> Array:
    """The inverse of `to_hex`."""
    return np.frombuffer(bytes.fromhex(string_buffers(digits)[1].tobytes().decode()), ">u8").astype(np.uint64)
