"""SIMD vectors of float32 for Numba kernels, as generic LLVM IR that compiles on any processor.

A SIMD vector holds several numbers, its "lanes", which one instruction adds or multiplies at once.
LLVM does not vectorise a short loop over classes inside a loop over sparse indices by itself, so
`svm_kernels` spells the vector operations out with the five functions here.

Each is a Numba intrinsic. It runs while a kernel is compiled, and receives the types of the
arguments rather than their values. It returns a signature, written `result_type(argument_types)`,
and a function that generates the instructions. Callers leave out the first parameter.

A vector's length must be known when compiling. It is passed as the length of the tuple `lanes`,
because that is part of the tuple's type and so of Numba's cache key.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

_INT = ir.IntType(32)

# Typed as `Any`, since Numba's annotations do not know that callers leave out a parameter.
intrinsic: Any = numba.extending.intrinsic


class _Vector(types.Type):
    """Numba's type for a vector of `count` float32 values."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"float32x{count}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    """Tells Numba which LLVM type represents a `_Vector`."""

    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Generate a pointer to element `args[1]` of the contiguous array `args[0]`, counted flat."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [offset]), pointee.as_pointer())


@intrinsic
def splat(typing_context: Any, value: Any, lanes: Any) -> Any:
    """Make a vector with `value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(empty, args[0], _INT(0))
        all_from_lane_zero = ir.VectorType(_INT, lanes.count)(None)
        return builder.shuffle_vector(first, empty, all_from_lane_zero)

    return _Vector(lanes.count)(types.float32, lanes), generate


@intrinsic
def load(typing_context: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Read the vector that starts at a flat offset of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args, vector), align=4)

    return _Vector(lanes.count)(array, offset, lanes), generate


@intrinsic
def store(typing_context: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector at a flat offset of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[2]
        builder.store(value, _address(context, builder, signature, args, value.type), align=4)
        return context.get_dummy_value()

    return types.void(array, offset, vector), generate


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute `a * b + c` in every lane, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(args[0], args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    result_type = a
    return result_type(a, b, c), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at a flat offset. This is a hint, and never faults."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _address(context, builder, signature, args, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_all_levels, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [pointer, for_reading, into_all_levels, as_data])
        return context.get_dummy_value()

    return types.void(array, offset), generate
