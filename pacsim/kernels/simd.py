"""Explicit vectors for Numba. LLVM maps them to whatever registers the machine has.

A vector's width is given as a tuple of that length, because a tuple's length is part of its type.
Indices are flat, and nothing is bounds-checked.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector = Any
Width = tuple[int, ...]

X8: Width = (0,) * 8
X64: Width = (0,) * 64

_I32 = ir.IntType(32)
_F64 = ir.DoubleType()


class Lanes(types.Type):
    """`count` unsigned integers of `bits` bits, or as many floats of 64."""

    def __init__(self, bits: int, count: int, is_real: bool = False) -> None:
        self.bits = bits
        self.count = count
        self.is_real = is_real
        super().__init__(f"Lanes({'f' if is_real else 'u'}{bits}x{count})")

    @classmethod
    def of(cls, array: Any, width: Any) -> Lanes:
        return cls(array.dtype.bitwidth, width.count, isinstance(array.dtype, types.Float))

    @property
    def in_llvm(self) -> Any:
        return ir.VectorType(_F64, self.count) if self.is_real else _llvm(self.bits, self.count)


def _llvm(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


_REALS = Lanes(64, 64, is_real=True)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.in_llvm)


def _resize(builder: Any, value: Any, bits: int) -> Any:
    is_vector = isinstance(value.type, ir.VectorType)
    element = value.type.element if is_vector else value.type
    if element == _F64:
        return value
    target = _llvm(bits, value.type.count) if is_vector else ir.IntType(bits)
    return value if element.width == bits else (builder.zext if element.width < bits else builder.trunc)(value, target)


def _spread(builder: Any, value: Any, like: Any) -> Any:
    """A scalar copied to every lane of the LLVM type `like`; a vector passes through."""
    if isinstance(value.type, ir.VectorType):
        return value
    if like.element != _F64:
        value = _resize(builder, value, like.element.width)
    one = builder.insert_element(like(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(one, one, _llvm(32, like.count)(None))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [_resize(builder, index, 64)])


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector_type: Any) -> Any:
    return builder.bitcast(_address(context, builder, array_type, array, index), vector_type.as_pointer())


def _first_lanes(builder: Any, count: Any, lanes: Lanes) -> Any:
    numbers = _llvm(32, lanes.count)(list(range(lanes.count)))
    return builder.icmp_unsigned("<", numbers, _spread(builder, count, numbers.type))


def _is_less(builder: Any, lanes: Lanes, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if lanes.is_real else builder.icmp_unsigned)("<", a, b)


def _as_word(builder: Any, flags: Any) -> Any:
    return _resize(builder, builder.bitcast(flags, ir.IntType(flags.type.count)), 64)


def _define_operator(function: Any, on_integers: str | None, on_floats: str | None = None) -> None:
    """Between two vectors, or a vector and a scalar of its kind."""

    def result(a: Any, b: Any) -> Any:
        if not isinstance(a, Lanes) or not (on_floats if a.is_real else on_integers):
            return None
        return a if a == b or isinstance(b, types.Float if a.is_real else types.Integer) else None

    type_callable(function)(lambda context: result)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        instruction = getattr(builder, str(on_floats if signature.return_type.is_real else on_integers))
        return instruction(args[0], _spread(builder, args[1], args[0].type))


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, None, "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
_define_operator(operator.rshift, "lshr")
_define_operator(operator.lshift, "shl")


@intrinsic
def load(typing: Any, array: Any, index: Any, width: Any) -> Any:
    lanes = Lanes.of(array, width)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], lanes.in_llvm), align=1)

    return lanes(array, index, width), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes, cut to the array's element size."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _resize(builder, args[2], array.dtype.bitwidth)
        builder.store(value, _pointer(context, builder, array, args[0], args[1], value.type), align=1)

    return types.void(array, index, vector), generate


@intrinsic
def load_reals(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """Up to 64 floats. The other lanes are 0, and their memory is not touched."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], _REALS.in_llvm)
        wanted = _first_lanes(builder, args[2], _REALS)
        zeros = _REALS.in_llvm(None)
        return _call(builder, "llvm.masked.load.v64f64.p0", _REALS.in_llvm, pointer, _I32(8), wanted, zeros)

    return _REALS(array, index, count), generate


@intrinsic
def store_reals(typing: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], _REALS.in_llvm)
        wanted = _first_lanes(builder, args[2], _REALS)
        _call(builder, "llvm.masked.store.v64f64.p0", ir.VoidType(), args[3], pointer, _I32(8), wanted)

    return types.void(array, index, count, vector), generate


@intrinsic
def zero_reals(typing: Any, width: Any) -> Any:
    lanes = Lanes(64, width.count, is_real=True)
    return lanes(width), lambda *_: lanes.in_llvm(None)


@intrinsic
def zero_bytes(typing: Any, width: Any) -> Any:
    lanes = Lanes(8, width.count)
    return lanes(width), lambda *_: lanes.in_llvm(None)


@intrinsic
def as_reals(typing: Any, vector: Any) -> Any:
    lanes = Lanes(64, vector.count, is_real=True)
    return lanes(vector), lambda context, builder, signature, args: builder.uitofp(args[0], lanes.in_llvm)


@intrinsic
def square_root(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{vector.count}f64", args[0].type, args[0])

    return vector(vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for a cache line ahead of its use. An address past the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, args[0], args[1]), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(2), _I32(1))  # read, L2, data

    return types.void(array, index), generate


@intrinsic
def gather(typing: Any, array: Any, indices: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = args[1]
        for lane in map(_I32, range(indices.count)):
            address = _address(context, builder, array, args[0], builder.extract_element(args[1], lane))
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return indices(array, indices), generate


@intrinsic
def lane_numbers(typing: Any, width: Any) -> Any:
    """0, 1, 2, ... in 64-bit lanes."""
    constant = _llvm(64, width.count)(list(range(width.count)))
    return Lanes(64, width.count)(width), lambda *_: constant


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right, yes, no = (_spread(builder, arg, args[0].type) for arg in args)
        return builder.select(_is_less(builder, a, left, right), yes, no)

    return a(a, b, then, otherwise), generate


@intrinsic
def lanes_above(typing: Any, vector: Any, value: Any) -> Any:
    """A word with bit i set where lane i is above the value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_word(builder, _is_less(builder, vector, _spread(builder, args[1], args[0].type), args[0]))

    return types.uint64(vector, value), generate


@intrinsic
def any_bit(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        nonzero = _as_word(builder, builder.icmp_unsigned("!=", args[0], args[0].type(None)))
        return builder.icmp_unsigned("!=", nonzero, nonzero.type(0))

    return types.boolean(vector), generate


@intrinsic
def add_where(typing: Any, counters: Any, word: Any, amount: Any) -> Any:
    """Add the amount to lane i of 64 counters where the word has bit i."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add = builder.fadd if counters.is_real else builder.add
        raised = add(args[0], _spread(builder, args[2], args[0].type))
        return builder.select(builder.bitcast(args[1], _llvm(1, 64)), raised, args[0])

    return counters(counters, word, amount), generate


@intrinsic
def least_lane(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.umin.v{vector.count}i64", args[0].type.element, args[0])

    return types.int64(vector), generate


@intrinsic
def least_real(typing: Any, vector: Any, count: Any) -> Any:
    """Of the first `count` lanes, none of which is NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        infinite = _spread(builder, _F64(math.inf), args[0].type)
        least = builder.select(_first_lanes(builder, args[1], vector), args[0], infinite)
        while (half := least.type.count // 2) >= 1:
            low, high = (
                builder.shuffle_vector(least, least, _llvm(32, half)(list(range(start, start + half))))
                for start in (0, half)
            )
            least = builder.select(_is_less(builder, vector, low, high), low, high)
        return builder.extract_element(least, _I32(0))

    return types.float64(vector, count), generate


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    """The number of set bits in a word or in a vector of words."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not isinstance(bits, Lanes):
            return builder.ctpop(args[0])
        counts = _call(builder, f"llvm.ctpop.v{bits.count}i64", args[0].type, args[0])
        return _call(builder, f"llvm.vector.reduce.add.v{bits.count}i64", counts.type.element, counts)

    return types.int64(bits), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""
    return types.int64(word), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)
