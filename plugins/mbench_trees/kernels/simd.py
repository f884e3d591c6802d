"""Vectors for kernels: 16 numbers, one per lane, processed by SIMD instructions.

Numba has no vector type, and its automatic vectoriser needs long, simple loops. This one maps to
LLVM's, which compiles to the host's instruction set. Arithmetic and comparison work as in
NumPy, except that two vectors must be of one type and a plain number takes the vector's type.
Integers are unsigned. Arrays are contiguous, are indexed as if flat, and have no bounds check.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from mbench_trees.kernels.layout import inline

LANES = 16
ALL_BITS = -1  # a `mask` for `gather`
LOG_DEGREE = {32: 5, 64: 14}  # of the polynomial in `log2`, by bit width
FLOAT32_LOG_ERROR = 2.5e-5
"""The maximum absolute error of `log2` in float32, from 1e-9 to 1e9. In float64 it is 1e-11."""
INT32, INTP = ir.IntType(32), ir.IntType(types.intp.bitwidth)

type Vector = Any
type Definition = tuple[Any, Callable[..., Any]]
intrinsic: Callable[[Callable[..., Definition]], Callable[..., Any]] = extending.intrinsic


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@extending.register_model(VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, type_: VectorType) -> None:
        element = manager.lookup(type_.dtype).get_value_type()
        super().__init__(manager, type_, ir.VectorType(element, LANES))


MASK = VectorType(types.boolean)


def _get_vector_type(*operand_types: Any) -> Any:
    """Return the operands' vector type, or None unless there is exactly one."""
    vectors = {type_ for type_ in operand_types if isinstance(type_, VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def _as_vector(context: Any, builder: Any, value: Any, type_: Any, vector: VectorType) -> Any:
    if type_ == vector:
        return value
    if isinstance(type_, VectorType):
        wider = vector.dtype.bitwidth > type_.dtype.bitwidth
        from_float, to_float = (isinstance(each.dtype, types.Float) for each in (type_, vector))
        if from_float != to_float:  # as signed integers, which processors convert much faster
            convert = builder.sitofp if to_float else builder.fptosi
        elif from_float:
            convert = builder.fpext if wider else builder.fptrunc
        else:
            convert = builder.zext if wider else builder.trunc
        return convert(value, context.get_value_type(vector))
    number = context.cast(builder, value, type_, vector.dtype)
    undefined = context.get_value_type(vector)(ir.Undefined)
    first = builder.insert_element(undefined, number, INT32(0))
    return builder.shuffle_vector(first, undefined, ir.VectorType(INT32, LANES)(None))


def _define_operator(name: str, on_floats: str | None, on_integers: str | None) -> None:
    """Define a vector operator from its LLVM instruction names or its comparison symbol."""
    function, is_comparison = getattr(operator, name), not (on_floats or "a").isalpha()

    def infer_type(a: Any, b: Any) -> Any:
        vector = _get_vector_type(a, b)
        return MASK if vector and is_comparison else vector

    def codegen(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = _get_vector_type(*signature.args)
        a, b = (
            _as_vector(context, builder, value, type_, vector)
            for value, type_ in zip(operands, signature.args, strict=True)
        )
        floating = isinstance(vector.dtype, types.Float)
        if is_comparison:
            return (builder.fcmp_ordered if floating else builder.icmp_unsigned)(on_floats, a, b)
        return getattr(builder, str(on_floats if floating else on_integers))(a, b)

    extending.type_callable(function)(lambda context: infer_type)
    for other in VectorType, types.Number:
        extending.lower_builtin(function, VectorType, other)(codegen)
    extending.lower_builtin(function, types.Number, VectorType)(codegen)


for _name in "add", "iadd", "sub", "isub", "mul":
    _define_operator(_name, "f" + _name.removeprefix("i"), _name.removeprefix("i"))
_define_operator("truediv", "fdiv", None)
for _name, _instruction in ("and_", "and_"), ("iand", "and_"), ("or_", "or_"), ("lshift", "shl"):
    _define_operator(_name, None, _instruction)
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define_operator(_name, _sign, _sign)


def _get_address(context: Any, builder: Any, type_: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(type_)(context, builder, array).data, [index])


@intrinsic
def load(_: Any, array: Any, start: Any) -> Definition:
    """Load `array[start : start + LANES]`."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _get_address(context, builder, array, *args)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)

    return VectorType(array.dtype)(array, types.intp), codegen


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Definition:
    """Assign `value` to `array[start : start + LANES]`."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _get_address(context, builder, array, *args[:2])
        vector = _as_vector(context, builder, args[2], value, VectorType(array.dtype))
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)

    return types.void(array, types.intp, value), codegen


@intrinsic
def gather(_: Any, array: Any, base: Any, offsets: Any, start: Any, mask: Any) -> Definition:
    """Load `array[base + (offsets[start : start + LANES] & mask)]`.

    Offsets are read from memory, which is much faster than extracting them from a vector.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = _get_address(context, builder, array, *args[:2])
        offset_address = _get_address(context, builder, offsets, *args[2:4])
        result = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(INT32, range(LANES)):
            offset = builder.zext(builder.load(builder.gep(offset_address, [lane])), INTP)
            number = builder.load(builder.gep(source, [builder.and_(offset, args[4])]))
            result = builder.insert_element(result, number, lane)
        return result

    return VectorType(array.dtype)(array, types.intp, offsets, types.intp, types.intp), codegen


@intrinsic
def lookup(_: Any, table: Any, indices: Any) -> Definition:
    """Load `table[indices]`, for a vector of integral values of any dtype."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(signature.return_type)(ir.Undefined)
        integers = _as_vector(context, builder, args[1], indices, VectorType(types.uint32))
        for lane in map(INT32, range(LANES)):
            index = builder.zext(builder.extract_element(integers, lane), INTP)
            number = builder.load(_get_address(context, builder, table, args[0], index))
            result = builder.insert_element(result, number, lane)
        return result

    return VectorType(table.dtype)(table, indices), codegen


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Definition:
    """Prefetch `array[index]` into the CPU cache. `index` may be out of bounds."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, pointer = "llvm.prefetch.p0", ir.IntType(8).as_pointer()
        type_ = ir.FunctionType(ir.VoidType(), [pointer, INT32, INT32, INT32])
        function = builder.module.globals.get(name) or ir.Function(builder.module, type_, name)
        address = builder.bitcast(_get_address(context, builder, array, *args), pointer)
        builder.call(function, [address, *map(INT32, (0, 2, 1))])  # read, locality 2, data cache

    return types.void(array, types.intp), codegen


@intrinsic
def get_bit_width(_: Any, array: Any) -> Definition:
    """Return the bits per element of `array`, as a compile-time constant."""
    return types.intp(array), lambda *_: INTP(array.dtype.bitwidth)


@intrinsic
def cast_like(_: Any, array: Any, value: Any) -> Definition:
    """Convert `value` to a vector with the dtype of `array`. Conversion to integers truncates."""
    vector = VectorType(array.dtype)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[1], value, vector)

    return vector(array, value), codegen


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Definition:
    """Select `if_true` in the lanes where `mask` is true, and `if_false` in the others."""
    vector = _get_vector_type(if_true, if_false)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a = _as_vector(context, builder, args[1], if_true, vector)
        return builder.select(args[0], a, _as_vector(context, builder, args[2], if_false, vector))

    return vector(MASK, if_true, if_false), codegen


@inline
def minimum(a: Vector, b: Vector) -> Vector:
    return where(a < b, a, b)


@inline
def maximum(a: Vector, b: Vector) -> Vector:
    return where(a > b, a, b)


@intrinsic
def any_lane(_: Any, mask: Any) -> Definition:
    """Return whether `mask` is true in any lane."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], bits), bits(0))

    return types.boolean(MASK), codegen


@intrinsic
def xlogx(_: Any, x: Any) -> Definition:
    """Compute `x log2 x`. It is 0 at 0, and near 0 for a weight that is negative by rounding."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(args[0], _emit_log2(builder, args[0], x.dtype.bitwidth))

    return x(x), codegen


@intrinsic
def log2(_: Any, x: Any) -> Definition:
    """Compute `log2 x` for positive `x`."""
    bits = x.dtype.bitwidth
    return x(x), lambda context, builder, signature, args: _emit_log2(builder, args[0], bits)


def _emit_log2(builder: Any, x: Any, bits: int) -> Any:
    """Emit the exponent plus a polynomial of the significand, which is in [1, 2)."""
    floating, integer = x.type, ir.VectorType(ir.IntType(bits), LANES)
    info = np.finfo(f"float{bits}")
    digits, bias = int(info.nmant), int(info.maxexp) - 1
    pattern = builder.bitcast(x, integer)
    fraction = builder.and_(pattern, integer((1 << digits) - 1))
    significand = builder.bitcast(builder.or_(fraction, integer(bias << digits)), floating)
    exponent = builder.lshr(pattern, integer(digits))
    exponent = builder.sitofp(builder.trunc(exponent, ir.VectorType(INT32, LANES)), floating)
    # Only the high-degree polynomial needs a centred argument to stay accurate.
    centre = 1.5 if bits == 64 else 0.0
    fit = np.polynomial.Chebyshev.interpolate(
        lambda t: np.log2(t + centre), LOG_DEGREE[bits], (1 - centre, 2 - centre)
    )
    constant, *terms = fit.convert(kind=np.polynomial.Polynomial).coef.tolist()
    addends = [builder.fadd(exponent, floating(constant - bias)), *map(floating, terms)]
    t, result = builder.fsub(significand, floating(centre)), addends.pop()
    for addend in reversed(addends):
        product = builder.fmul(result, t, flags=["contract"])
        result = builder.fadd(product, addend, flags=["contract"])
    return result
