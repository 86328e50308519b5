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


@without_refcounts
def hash_ragged_rows(values: Ints, offsets: Ints, out: Ints) -> None:
    """Hash each row of unsigned integers: sum its values times an odd hash of their position, and add its length."""
    for row in range(len(out)):
        first = U(offsets[row])
        length = U(offsets[row + 1]) - first
        total = U(0)
        for position in range(length):
            total += (hash_one_pair(U(0), U(position)) | U(1)) * U(values[first + U(position)])
        out[row] = hash_one_pair(total, length)
