"""Vector operations of fixed widths, written as LLVM instructions.

Numba cannot know that two arrays do not overlap, so its own short loops check that each time, and keep their sums in
memory. These keep them in registers. LLVM fits them to the processor.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_FLOAT = ir.FloatType()
_WHOLE = ir.IntType(32)
_LONG = ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_FAST = ("contract", "reassoc")


class _Arrays:
    """The flat arrays among an intrinsic's arguments, by their places."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self._data = {
            at: context.make_array(kind)(context, builder, arguments[at]).data
            for at, kind in enumerate(signature.args)
            if isinstance(kind, types.Array)
        }

    def address(self, array: int, *indices: Any) -> Any:
        index = reduce(self.builder.add, (_LONG(each) if isinstance(each, int) else each for each in indices))
        return self.builder.gep(self._data[array], [index])

    def item(self, array: int, *indices: Any) -> Any:
        return self.builder.load(self.address(array, *indices))

    def vector(self, array: int, *indices: Any) -> Any:
        kind = ir.VectorType(self._data[array].type.pointee, LANES)
        loaded = self.builder.load(self.builder.bitcast(self.address(array, *indices), kind.as_pointer()), align=2)
        return loaded if kind == _VECTOR else self.builder.sitofp(loaded, _VECTOR)

    def store(self, value: Any, array: int, *indices: Any) -> None:
        self.builder.store(value, self.builder.bitcast(self.address(array, *indices), _VECTOR.as_pointer()), align=4)

    def spread(self, value: Any) -> Any:
        first = self.builder.insert_element(_VECTOR(None), value, _WHOLE(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_WHOLE, LANES)(None))

    def products(self, pairs: Any) -> Any:
        terms = (self.builder.fmul(one, other, flags=_FAST) for one, other in pairs)
        return reduce(lambda total, term: self.builder.fadd(total, term, flags=_FAST), terms)

    def total(self, vector: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        add = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return self.builder.call(add, [_FLOAT(0), vector], fastmath=_FAST)


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` to be brought into the cache. An index out of bounds does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        address = _Arrays(context, builder, signature, arguments).address(0, arguments[1])
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", [byte], ir.FunctionType(ir.VoidType(), [byte, *[_WHOLE] * 3])
        )
        builder.call(function, [builder.bitcast(address, byte), _WHOLE(0), _WHOLE(3), _WHOLE(1)])

    return types.void(array, types.int64), emit


def make_dot(width: int) -> Any:
    """`dot(a, i, b, j)` is `a[i : i + width] @ b[j : j + width]`."""

    @intrinsic
    def dot(_context: Any, one: Any, start: Any, other: Any, other_start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            arrays = _Arrays(context, builder, signature, given)
            pairs = ((arrays.vector(0, given[1], at), arrays.vector(2, given[3], at)) for at in range(0, width, LANES))
            return arrays.total(arrays.products(pairs))

        return types.float32(one, types.int64, other, types.int64), emit

    return dot


def make_row_sum(count: int, width: int, unit: bool) -> Any:
    """`row_sum(table, starts, weights, out, i)` sets `out[i : i + width]` to the weighted sum of `count` rows.

    With `unit`, it is scaled to length one.
    """

    @intrinsic
    def row_sum(_context: Any, table: Any, starts: Any, weights: Any, out: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            arrays = _Arrays(context, builder, signature, given)
            places = range(0, width, LANES)
            rows = [(arrays.item(1, at), arrays.spread(arrays.item(2, at))) for at in range(count)]
            sums = [arrays.products((arrays.vector(0, row, at), weight) for row, weight in rows) for at in places]
            if unit:
                square = builder.fadd(arrays.total(arrays.products(zip(sums, sums, strict=True))), _FLOAT(1e-20))
                length = builder.call(builder.module.declare_intrinsic("llvm.sqrt", [_FLOAT]), [square])
                scale = arrays.spread(builder.fdiv(_FLOAT(1), length))
                sums = [builder.fmul(each, scale) for each in sums]
            for at, each in zip(places, sums, strict=True):
                arrays.store(each, 3, given[4], at)

        return types.void(table, starts, weights, out, types.int64), emit

    return row_sum


def make_repeats(count: int) -> Any:
    """`repeats(values, i, out)` sets `out[k]` to how many of `values[i : i + k]` equal `values[i + k]`.

    That is for each `k` below `count`. The values are below 65,536, and `out` has `LANES` numbers of 16 bits.
    """

    @intrinsic
    def repeats(_context: Any, values: Any, start: Any, out: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            arrays = _Arrays(context, builder, signature, given)
            short = ir.VectorType(ir.IntType(16), LANES)
            own = total = short(None)
            for at in range(count):
                own = builder.insert_element(
                    own, builder.trunc(arrays.item(0, given[1], at), short.element), _WHOLE(at)
                )
            for step in range(1, count):
                earlier = ir.VectorType(_WHOLE, LANES)([(at - step) % LANES for at in range(LANES)])
                same = builder.icmp_unsigned("==", own, builder.shuffle_vector(own, own, earlier))
                same = builder.and_(same, same.type([at >= step for at in range(LANES)]))
                total = builder.add(total, builder.zext(same, short))
            builder.store(total, builder.bitcast(arrays.address(2, 0), short.as_pointer()), align=2)

        return types.void(values, types.int64, out), emit

    return repeats


def make_two_dots(width: int) -> Any:
    """`two_dots(a, b, j)` is the `dot` of `a` with `b` from `j`, and with `b` from `j + width`. It reads `a` once."""

    @intrinsic
    def two_dots(_context: Any, one: Any, other: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            arrays = _Arrays(context, builder, signature, given)
            sums = [_VECTOR(None)] * 2
            for at in range(0, width, LANES):
                shared = arrays.vector(0, at)
                terms = [arrays.products([(shared, arrays.vector(1, given[2], row + at))]) for row in (0, width)]
                sums = [builder.fadd(total, term, flags=_FAST) for total, term in zip(sums, terms, strict=True)]
            return context.make_tuple(builder, signature.return_type, [arrays.total(each) for each in sums])

        return types.UniTuple(types.float32, 2)(one, other, types.int64), emit

    return two_dots
