"""A vector of floats that compiled code keeps in registers. numba's own loops would store it after each step.

The operations here are for use inside a kernel. None checks the bounds of an array.
With plain loops over blocks of states, a game of 10⁶ states takes 2.8 times as long.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic, models, register_model

from certeq.model.numeric import Floats

LANES = 32
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    """numba's type for a vector of `LANES` floats."""


_lanes = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(signature: Any, build: Callable[..., Any]) -> Any:
    """What an intrinsic returns: its signature, and the function that writes its instructions."""
    return signature, lambda context, builder, _, values: build(builder, *values)


def _address(builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(builder.extract_value(array, default_manager[kind].get_field_position("data")), [at])


def _in_each_lane(builder: Any, number: Any, lanes: int = LANES) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, lanes)(None))


def _filled(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _operation(_lanes(types.float64), _in_each_lane)


def _copy(builder: Any, target: Any, source: Any, count: Any, vector: Any) -> None:
    """Copy so many lanes. A whole vector, which is the usual case, moves in registers."""
    with builder.if_else(builder.icmp_signed("==", count, count.type(LANES)), likely=True) as (whole, part):
        with whole:
            source_vector, target_vector = (builder.bitcast(end, vector.as_pointer()) for end in (source, target))
            builder.store(builder.load(source_vector, align=1), target_vector, align=1)
        with part:
            cgutils.raw_memcpy(builder, target, source, count, 8 if vector == _VECTOR else 1)


def _load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """array[at : at + count] in the first lanes, and zeros in the rest. The array has floats or bytes."""

    def build(builder: Any, data: Any, at: Any, count: Any) -> Any:
        vector = ir.VectorType(default_manager[array.dtype].get_data_type(), LANES)
        slot = cgutils.alloca_once_value(builder, vector(None))
        _copy(builder, slot, _address(builder, array, data, at), count, vector)
        return builder.load(slot) if vector == _VECTOR else builder.uitofp(builder.load(slot), _VECTOR)

    return _operation(_lanes(array, types.intp, types.intp), build)


def _store(_: Any, array: Any, at: Any, count: Any, lanes: Any) -> Any:
    """Write the first lanes to array[at : at + count]."""

    def build(builder: Any, data: Any, at: Any, count: Any, lanes: Any) -> None:
        vector = ir.VectorType(default_manager[array.dtype].get_data_type(), LANES)
        slot = cgutils.alloca_once_value(builder, lanes if vector == _VECTOR else builder.fptoui(lanes, vector))
        _copy(builder, _address(builder, array, data, at), slot, count, vector)

    return _operation(types.void(array, types.intp, types.intp, _lanes), build)


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask for array[at : at + LANES] to be cached. It is only a hint, so it may lie outside the array."""

    def build(builder: Any, data: Any, at: Any) -> None:
        start = builder.bitcast(_address(builder, array, data, at), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [start.type, _INDEX, _INDEX, _INDEX])
        hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for line in range(0, LANES * array.dtype.bitwidth // 8, 64):
            builder.call(hint, [builder.gep(start, [_INDEX(line)]), _INDEX(0), _INDEX(3), _INDEX(1)])

    return _operation(types.void(array, types.intp), build)


def _column(_: Any, array: Any, at: Any) -> Any:
    """array[at], array[at + LANES], and so on."""

    def build(builder: Any, data: Any, at: Any) -> Any:
        start = _address(builder, array, data, at)
        vector = _VECTOR(None)
        for lane in range(LANES):
            entry = builder.load(builder.gep(start, [_INDEX(lane * LANES)]))
            vector = builder.insert_element(vector, entry, _INDEX(lane))
        return vector

    return _operation(_lanes(array, types.intp), build)


def _add_product(_: Any, total: Any, weight: Any, vector: Any) -> Any:
    """total + weight·vector, for a single weight or one in each lane."""
    is_single = weight != _lanes

    def build(builder: Any, total: Any, weight: Any, vector: Any) -> Any:
        product = builder.fmul(_in_each_lane(builder, weight) if is_single else weight, vector, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])

    return _operation(_lanes(_lanes, types.float64 if is_single else _lanes, _lanes), build)


def _if_above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if left > right, else `otherwise`."""

    def build(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)

    return _operation(_lanes(_lanes, _lanes, _lanes, _lanes), build)


def _equals(_: Any, vector: Any, number: Any) -> Any:
    """1 in each lane that holds the number, and 0 in the others."""

    def build(builder: Any, vector: Any, number: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("==", vector, _in_each_lane(builder, number)), _VECTOR)

    return _operation(_lanes(_lanes, types.float64), build)


def _any_above(_: Any, left: Any, right: Any) -> Any:
    """Whether left > right in some lane."""

    def build(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return _operation(types.boolean(_lanes, _lanes), build)


def _four_sums(_: Any, array: Any, at: Any, weights: Any, offsets: Any, start: Any, stop: Any) -> Any:
    """For i from 0 to 3, the sum of weights[k]·array[at + offsets[k] + i] over k from start to stop, modulo 2^64."""
    kinds = array, types.intp, weights, offsets, types.intp, types.intp
    stored = ir.VectorType(default_manager[array.dtype].get_data_type(), 4)
    wide = ir.VectorType(ir.IntType(64), 4)

    def build(builder: Any, *values: Any) -> Any:
        def entry(place: int, index: Any) -> Any:
            return _address(builder, kinds[place], values[place], index)

        total = cgutils.alloca_once_value(builder, wide(None))
        with cgutils.for_range(builder, values[5], start=values[4]) as loop:
            first = entry(0, builder.add(values[1], builder.load(entry(3, loop.index))))
            four = builder.zext(builder.load(builder.bitcast(first, stored.as_pointer()), align=1), wide)
            weight = _in_each_lane(builder, builder.load(entry(2, loop.index)), 4)
            builder.store(builder.add(builder.load(total), builder.mul(weight, four)), total)
        return cgutils.pack_array(builder, [builder.extract_element(builder.load(total), _INDEX(i)) for i in range(4)])

    return _operation(types.UniTuple(types.uint64, 4)(*kinds), build)


filled, load, store, prefetch, column, add_product, if_above, equals, any_above, four_sums = map(
    intrinsic, (_filled, _load, _store, _prefetch, _column, _add_product, _if_above, _equals, _any_above, _four_sums)
)


def aligned_zeros(length: int) -> Floats:
    """Zeros that start on a cache line, from which a vector loads in half the time."""
    room = np.zeros(length + 8)
    start = -np.int64(room.ctypes.data) % 64 // 8
    return room[start : start + length]
