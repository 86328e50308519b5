"""The hashes of `core.hashing` that need a loop."""

from ..arrays import Ints
from .compiling import U, inlined, without_refcounts


@inlined
def hash_one_pair(first: int, second: int) -> int:
    """Hash one ordered pair, exactly as `hashing.hash_pair` does for arrays."""
    bits = (first + U(1)) * U(0x9E3779B97F4A7C15) + second
    bits = (bits ^ bits >> U(30)) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> U(27)) * U(0x94D049BB133111EB)
    return bits ^ bits >> U(31)  # type: ignore[return-value]


@inlined
def hash_slice(values: Ints, start: int, stop: int) -> int:
    """Hash `values[start:stop]`, which are unsigned: sum each times an odd hash of its position, and add the length."""
    total = U(0)
    for position in range(stop - start):
        total += (hash_one_pair(U(0), U(position)) | U(1)) * U(values[U(start + position)])
    return hash_one_pair(total, U(stop - start))


@without_refcounts
def hash_ragged_rows(values: Ints, offsets: Ints, out: Ints) -> None:
    """Set `out` to the `hash_slice` of each row."""
    for row in range(len(out)):
        out[row] = hash_slice(values, offsets[row], offsets[row + 1])
