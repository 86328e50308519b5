"""Fixed-width vector operations for the kernels, written as LLVM instructions.

Numba cannot know that two arrays do not overlap, so its own short loops check for that each time, and keep their sums
in memory. These intrinsics keep them in registers. LLVM adapts them to the processor.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # elements in a vector
_FLOAT = ir.FloatType()
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_FAST_MATH = ("contract", "reassoc")


class _ArrayEmitter:
    """Emits LLVM instructions on the flat arrays among an intrinsic's arguments.

    A method's `array` is the position of an argument, and its `indices` are added up to give an element's index.
    """

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self._data = {
            at: context.make_array(kind)(context, builder, arguments[at]).data
            for at, kind in enumerate(signature.args)
            if isinstance(kind, types.Array)
        }

    def address(self, array: int, *indices: Any) -> Any:
        terms = (_INT64(index) if isinstance(index, int) else index for index in indices)
        index = reduce(self.builder.add, terms)
        return self.builder.gep(self._data[array], [index])

    def item(self, array: int, *indices: Any) -> Any:
        return self.builder.load(self.address(array, *indices))

    def vector(self, array: int, *indices: Any) -> Any:
        """Load `LANES` consecutive elements as floats, converting them if they are signed integers."""
        kind = ir.VectorType(self._data[array].type.pointee, LANES)
        loaded = self.builder.load(self.builder.bitcast(self.address(array, *indices), kind.as_pointer()), align=2)
        return loaded if kind == _VECTOR else self.builder.sitofp(loaded, _VECTOR)

    def store(self, value: Any, array: int, *indices: Any) -> None:
        self.builder.store(value, self.builder.bitcast(self.address(array, *indices), _VECTOR.as_pointer()), align=4)

    def broadcast(self, value: Any) -> Any:
        first = self.builder.insert_element(_VECTOR(None), value, _INT32(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))

    def sum_of_products(self, pairs: Any) -> Any:
        terms = (self.builder.fmul(one, other, flags=_FAST_MATH) for one, other in pairs)
        return reduce(lambda total, term: self.builder.fadd(total, term, flags=_FAST_MATH), terms)

    def horizontal_sum(self, vector: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        add = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return self.builder.call(add, [_FLOAT(0), vector], fastmath=_FAST_MATH)


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to bring `array[index]` into its cache. An index out of bounds does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        address = _ArrayEmitter(context, builder, signature, arguments).address(0, arguments[1])
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", [byte], ir.FunctionType(ir.VoidType(), [byte, *[_INT32] * 3])
        )
        builder.call(function, [builder.bitcast(address, byte), _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.int64), emit


@intrinsic
def add_scaled(_context: Any, out: Any, start: Any, values: Any, values_start: Any, weight: Any) -> Any:
    """Add `weight * values[values_start : values_start + LANES]` to `out[start : start + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = _ArrayEmitter(context, builder, signature, arguments)
        scaled = arrays.sum_of_products([(arrays.vector(2, arguments[3]), arrays.broadcast(arguments[4]))])
        arrays.store(builder.fadd(arrays.vector(0, arguments[1]), scaled, flags=_FAST_MATH), 0, arguments[1])

    return types.void(out, types.int64, values, types.int64, types.float32), emit


def make_dot(width: int) -> Any:
    """Return an intrinsic `dot(a, i, b, j)` that computes `a[i : i + width] @ b[j : j + width]`."""

    @intrinsic
    def dot(_context: Any, one: Any, start: Any, other: Any, other_start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            arrays = _ArrayEmitter(context, builder, signature, arguments)
            pairs = (
                (arrays.vector(0, arguments[1], at), arrays.vector(2, arguments[3], at))
                for at in range(0, width, LANES)
            )
            return arrays.horizontal_sum(arrays.sum_of_products(pairs))

        return types.float32(one, types.int64, other, types.int64), emit

    return dot


def make_row_sum(count: int, width: int, unit: bool) -> Any:
    """Return an intrinsic `row_sum(table, starts, weights, out, i)` that sums `count` weighted rows of a flat table.

    The rows begin at `starts`. The sum goes to `out[i : i + width]`, and is L2-normalised if `unit`.
    """

    @intrinsic
    def row_sum(_context: Any, table: Any, starts: Any, weights: Any, out: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            arrays = _ArrayEmitter(context, builder, signature, arguments)
            columns = range(0, width, LANES)
            rows = [(arrays.item(1, at), arrays.broadcast(arrays.item(2, at))) for at in range(count)]
            sums = [
                arrays.sum_of_products((arrays.vector(0, row, at), weight) for row, weight in rows) for at in columns
            ]
            if unit:
                squared_norm = builder.fadd(
                    arrays.horizontal_sum(arrays.sum_of_products(zip(sums, sums, strict=True))), _FLOAT(1e-20)
                )
                length = builder.call(builder.module.declare_intrinsic("llvm.sqrt", [_FLOAT]), [squared_norm])
                scale = arrays.broadcast(builder.fdiv(_FLOAT(1), length))
                sums = [builder.fmul(vector, scale) for vector in sums]
            for at, vector in zip(columns, sums, strict=True):
                arrays.store(vector, 3, arguments[4], at)

        return types.void(table, starts, weights, out, types.int64), emit

    return row_sum


def make_repeats(count: int) -> Any:
    """Return an intrinsic `repeats(values, i, out)` that counts each value's earlier copies in a window.

    For each `k` below `count`, it sets `out[k]` to how many of `values[i : i + k]` equal `values[i + k]`. The values
    must be below 65,536, and `out` must have `LANES` 16-bit elements.
    """

    @intrinsic
    def repeats(_context: Any, values: Any, start: Any, out: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            arrays = _ArrayEmitter(context, builder, signature, arguments)
            short = ir.VectorType(ir.IntType(16), LANES)
            window = short(None)
            total = short(None)
            for at in range(count):
                value = builder.trunc(arrays.item(0, arguments[1], at), short.element)
                window = builder.insert_element(window, value, _INT32(at))
            for step in range(1, count):
                earlier = ir.VectorType(_INT32, LANES)([(at - step) % LANES for at in range(LANES)])
                same = builder.icmp_unsigned("==", window, builder.shuffle_vector(window, window, earlier))
                same = builder.and_(same, same.type([at >= step for at in range(LANES)]))
                total = builder.add(total, builder.zext(same, short))
            builder.store(total, builder.bitcast(arrays.address(2, 0), short.as_pointer()), align=2)

        return types.void(values, types.int64, out), emit

    return repeats


def make_two_dots(width: int) -> Any:
    """Return an intrinsic `two_dots(a, b, j)` that computes two dot products while reading `a` only once.

    They are those of `a[:width]` with `b[j : j + width]` and with `b[j + width : j + 2 * width]`.
    """

    @intrinsic
    def two_dots(_context: Any, one: Any, other: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            arrays = _ArrayEmitter(context, builder, signature, arguments)
            sums = [_VECTOR(None)] * 2
            for at in range(0, width, LANES):
                shared = arrays.vector(0, at)
                terms = [
                    arrays.sum_of_products([(shared, arrays.vector(1, arguments[2], row + at))]) for row in (0, width)
                ]
                sums = [builder.fadd(total, term, flags=_FAST_MATH) for total, term in zip(sums, terms, strict=True)]
            return context.make_tuple(
                builder, signature.return_type, [arrays.horizontal_sum(vector) for vector in sums]
            )

        return types.UniTuple(types.float32, 2)(one, other, types.int64), emit

    return two_dots
