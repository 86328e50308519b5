"""Hashes that are the same in every process and release: ids and stored models depend on them."""

import binascii
import hashlib

import numpy as np
import pyarrow as pa

from .arrays import Array, Ints, string_buffers, strings_from
from .kernels.compiling import flat
from .kernels.hashing import hash_ragged_rows

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(values: Ints) -> Ints:
    """Hash each integer to 64 bits with the SplitMix64 finaliser, which is a bijection."""
    bits = values.astype(np.uint64) + _GOLDEN
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def unmix(bits: Array) -> Ints:
    """Recover the integers that `mix` hashed to these 64-bit values."""
    for shift, multiplier in ((31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1)):
        bits = bits ^ bits >> np.uint64(shift) ^ bits >> np.uint64(2 * shift)
        bits = bits * np.uint64(pow(multiplier, -1, 1 << 64))
    return bits - _GOLDEN


def hash_pair(first: Array, second: Ints | int) -> Ints:
    """Return a 64-bit hash of each ordered pair `(first[i], second[i])`. `first` must already hold 64-bit hashes."""
    return mix(first * _GOLDEN + np.asarray(second).astype(np.uint64))


def hash_rows(values: Ints, offsets: Ints) -> Ints:
    """Return a 64-bit hash of each row of a ragged array of bytes or of hashes."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    hash_ragged_rows(flat(values, np.uint8 if values.itemsize == 1 else np.uint64), flat(offsets, np.int64), hashes)
    return hashes


def hash_strings(strings: pa.Array | list[str]) -> Ints:
    """Return a 64-bit hash of each string's UTF-8 bytes."""
    offsets, data = string_buffers(pa.array(strings, pa.string()) if isinstance(strings, list) else strings)
    return hash_rows(data, offsets)


def hash_text(text: str) -> int:
    """Return a 64-bit hash of one text of any length: the start of its SHA-256."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def to_hex(hashes: Ints) -> pa.Array:
    """Format each 64-bit hash as sixteen hexadecimal digits. The strings sort as the hashes do."""
    digits = binascii.hexlify(hashes.astype(">u8").tobytes())
    return strings_from(np.arange(len(hashes) + 1, dtype=np.int32) * 16, np.frombuffer(digits, np.uint8))


def from_hex(digits: pa.Array) -> Ints:
    """Parse strings of sixteen hexadecimal digits into 64-bit hashes."""
    return np.frombuffer(bytes.fromhex(string_buffers(digits)[1].tobytes().decode()), ">u8").astype(np.uint64)
