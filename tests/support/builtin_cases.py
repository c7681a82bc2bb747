"""Expressions of OpenCL C, with edge values to try them on and the error that OpenCL allows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

DTYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
REALS = ["float", "double"]
INTEGERS = [name for name in DTYPES if name not in REALS]
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]
EDGE_COUNT = 20


@dataclass(frozen=True)
class Case:
    """`a`, `b` and `c` are edge values of the type `operand`, and `n` is a small int.

    `t` and `ti` are variables for a second result. A NaN equals any other.
    """

    operand: str
    result: str
    text: str
    ulps: int = 0
    absolute: float = 0


def split_type(name: str) -> tuple[str, int]:
    scalar = name.rstrip("0123456789")
    return scalar, int(name[len(scalar) :] or 1)


def bits_of(scalar: str) -> int:
    return 8 * np.dtype(DTYPES[scalar]).itemsize


def signed(scalar: str) -> str:
    return {8: "char", 16: "short", 32: "int", 64: "long"}[bits_of(scalar)]


def edge_bits(scalar: str) -> list[int]:
    width = bits_of(scalar)
    if scalar in REALS:
        limits = np.finfo(DTYPES[scalar])
        values = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, 0.1, -0.7, 1.5, 255.5, -32768.75, 65519.9]
        values += [2.0**31, 2.0**63, limits.tiny / 8, limits.max, math.inf, -math.inf, math.nan]
        return np.array(values, DTYPES[scalar]).view(f"u{width // 8}").tolist()
    top = 1 << (width - 1)
    values = [0, 1, 2, 3, 7, -1, -2, -7, 100, width - 1, width, width + 1, top, top - 1, top + 1]
    values += [top // 2, 0x5555555555555555, 0x0123456789ABCDEF, 0x1000001, 0x20000020000001]
    return [value % (1 << width) for value in values]


def integer_cases(name: str) -> Iterator[Case]:
    scalar, count = split_type(name)
    unsigned = name if name[0] == "u" else f"u{name}"
    divisor = f"(b == ({name})0 || b == ({name})-1 ? ({name})1 : b)"
    texts = [f"a {operator} b" for operator in ["+", "-", "*", "&", "|", "^", "<<", ">>"]]
    texts += [f"a {operator} b" for operator in ["==", "!=", "<", "<=", ">", ">=", "&&", "||"]]
    texts += [f"a / {divisor}", f"a % {divisor}", "-a", "~a", "!a", "c ? a : b"]
    texts += ["clz(a)", "popcount(a)", "clamp(a, min(b, c), max(b, c))"]
    texts += [f"{f}(a, b)" for f in ["add_sat", "sub_sat", "hadd", "rhadd", "min", "max"]]
    texts += ["mul_hi(a, b)", "rotate(a, b)"]
    texts += [f"{f}(a, b, c)" for f in ["mad_hi", "mad_sat", "bitselect", "select"]]
    if bits_of(scalar) == 32:
        texts += ["mul24(a >> 8, b >> 8)", "mad24(a >> 8, b >> 8, c)"]
    cast = f"convert_{name}" if count == 1 else f"as_{name}"
    yield from (Case(name, name, f"{cast}({text})") for text in texts)
    yield from (Case(name, unsigned, text) for text in ["abs(a)", "abs_diff(a, b)"])
    if name != unsigned:
        yield from (Case(name, "int", text) for text in ["any(a)", "all(a)"])
    if bits_of(scalar) < 64:
        wider = INTEGERS[INTEGERS.index(scalar) + 2] + name[len(scalar) :]
        yield Case(name, wider, f"upsample(a, as_{unsigned}(b))")


# OpenCL's bounds, with one more because the checker's own result is rounded too.
UNARY_ULPS = {
    0: "ceil fabs floor logb rint round trunc sign",
    3: "cbrt log1p rsqrt degrees radians",
    4: "exp exp2 exp10 expm1 log log2 log10 sqrt",
    5: "acos acosh asin asinh cos cosh cospi sin sinh sinpi",
    6: "acospi asinpi atan atanh atanpi tan tanh",
    7: "tanpi",
    17: "erf erfc tgamma lgamma",
}
BINARY_ULPS = {
    0: "copysign fdim fmod nextafter remainder step",
    5: "hypot",
    7: "atan2 atan2pi",
    17: "pow powr",
}
FAST_UNARY = ["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt", "sin"]
FAST_UNARY += ["sqrt", "tan"]


def tame(name: str, value: str) -> str:
    """The value, or 1 in place of one that is huge, tiny or no number."""
    return f"(fabs({value}) > 0.01f && fabs({value}) < 300 ? {value} : ({name})1)"


def real_cases(name: str) -> Iterator[Case]:
    scalar, count = split_type(name)
    suffix = name[len(scalar) :]
    truth = "int" if count == 1 else signed(scalar) + suffix
    a, b, c = (tame(name, value) for value in "abc")
    exact = ["a + b", "a - b", "a * b", "a / b", "-a", "fma(a, b, c)", "bitselect(a, b, c)"]
    exact += ["ldexp(a, n)", f"select(a, b, as_{signed(scalar)}{suffix}(c))"]
    exact += [f"nan(as_u{signed(scalar)}{suffix}(a))", "remquo(a, b, &ti)"]
    # OpenCL leaves open whether -0 or +0 is the greater; adding 0 turns both into +0.
    exact += [f"{f}(a, b) + 0" for f in ["fmax", "fmin", "maxmag", "minmag"]]
    exact += [f"clamp({a}, min({b}, {c}), max({b}, {c}))"]
    exact += ["fract(a, &t) + 0", "(fract(a, &t), t)", "modf(a, &t)", "(modf(a, &t), t)"]
    exact += ["frexp(a, &ti)"]
    yield from (Case(name, name, text) for text in exact)
    # In PoCL, a huge angle in one component spoils a tiny one in another.
    angle = "a" if count == 1 else a
    for ulps, functions in UNARY_ULPS.items():
        for f in functions.split():
            yield Case(name, name, f"{f}({angle if f in ('sin', 'cos', 'tan') else 'a'})", ulps)
    for ulps, functions in BINARY_ULPS.items():
        yield from (Case(name, name, f"{f}(a, b)", ulps) for f in functions.split())
    rough = [
        f"sincos({angle}, &t)",
        f"(sincos({angle}, &t), t)",
        "pown(a, n)",
        "rootn(a, n)",
        "lgamma_r(a, &ti)",
    ]
    yield from (Case(name, name, text, 17) for text in rough)
    loose = [f"mad({a}, {b}, {c})", f"mix({a}, {b}, {c})", f"smoothstep({a}, {a} + 2, {b})"]
    yield from (Case(name, name, text, 8192, 1e-5) for text in loose)
    whole = ["ilogb(a)", "(frexp(a, &ti), ti)", f"(remquo({a}, {b}, &ti), ti % 8)"]
    whole += [f"(lgamma_r({a} + 0.125f, &ti), ti)"]
    yield from (Case(name, f"int{suffix}", text) for text in whole)
    tests = [f"a {operator} b" for operator in ["==", "!=", "<", "<=", ">", ">="]]
    tests += [f"{f}(a)" for f in ["isfinite", "isinf", "isnan", "isnormal", "signbit"]]
    tests += [f"is{f}(a, b)" for f in ["equal", "notequal", "greater", "greaterequal", "less"]]
    tests += [f"is{f}(a, b)" for f in ["lessequal", "lessgreater", "ordered", "unordered"]]
    yield from (Case(name, truth, text) for text in tests)


def approximate_cases(name: str) -> Iterator[Case]:
    a, b = (f"fmod(fabs({tame(name, value)}), 1.25f)" for value in "ab")
    for prefix in ["half", "native"]:
        texts = [f"{prefix}_{f}({a})" for f in FAST_UNARY]
        texts += [f"{prefix}_{f}({a}, {b})" for f in ["divide", "powr"]]
        yield from (Case(name, name, text, 8192, 1e-4) for text in texts)


def geometric_cases(name: str) -> Iterator[Case]:
    scalar, count = split_type(name)
    a, b = (tame(name, value) for value in "ab")
    for prefix in ["", "fast_"] if scalar == "float" else [""]:
        ulps = 8192 if prefix else 16
        yield Case(name, scalar, f"{prefix}length({a})", ulps)
        yield Case(name, scalar, f"{prefix}distance({a}, {b})", ulps)
        yield Case(name, name, f"{prefix}normalize({a})", ulps)
        yield Case(name, name, f"{prefix}normalize(({name})0 * {a}) + 0")
    yield Case(name, scalar, f"dot({a}, {b})", 16, 1e-2)
    if count >= 3:
        yield Case(name, name, f"cross({a}, {b})", 16, 1e-2)


def conversion_cases(name: str) -> Iterator[Case]:
    scalar, _ = split_type(name)
    for target in DTYPES:
        result = target + name[len(scalar) :]
        if target in REALS:
            forms = [f"{mode}(a)" for mode in ROUNDINGS]
        elif scalar in REALS:
            # Out of range, only saturation is defined. PoCL does not make 0 of a NaN.
            forms = [f"_sat{mode}(isnan(a) ? ({name})0 : a)" for mode in ROUNDINGS]
            forms += [f"{mode}(fmod(fabs({tame(name, 'a')}), 100))" for mode in ROUNDINGS]
        else:
            forms = ["(a)", "_sat(a)"]
        yield from (Case(name, result, f"convert_{result}{form}") for form in forms)


def vector_cases() -> Iterator[Case]:
    for result, text in [
        ("int4", "a.wzyx + b.xxyy"),
        ("int2", "a.lo - a.hi * b.even + b.odd"),
        ("int8", "(int8)(a.xy, 1, b, c.w)"),
        ("int4", "(t = a, t.yw = b.xz, t.s0 += c.s3, t)"),
        ("int", "a[n.x & 3]"),
        ("int4", "(t = a, t[n.x & 3] = b.x, t)"),
        ("int2", "shuffle(a, as_uint2(n.xy))"),
        ("int8", "shuffle2(a, b, as_uint8((int8)(n, c)))"),
        ("uchar16", "as_uchar16(a)"),
        ("long2", "as_long2(a)"),
        ("int", "as_int(as_short8(a).s61)"),
        ("int4", "clamp(a, -5, 50) + min(b, 3) + (c << 3)"),
    ]:
        yield Case("int4", result, text)
    for text in ["fmax(a, 0.5f)", "step(0.5f, a)", "ldexp(a, 3)", "a * b.x", "a < b ? a : c"]:
        yield Case("float4", "float4", text)


def half_cases() -> Iterator[Case]:
    """PoCL has `half` only as a storage format, so these go through the array `h`."""
    for scalar, mode in product(REALS, ROUNDINGS):
        yield Case(scalar, "float", f"(vstore_half{mode}(a, 1, h), vload_half(1, h))")
    for count, aligned in product([2, 3, 8], ["", "a"]):
        store = f"vstore{aligned}_half{count}_rtz(a, 1, h)"
        yield Case(f"float{count}", f"float{count}", f"({store}, vload{aligned}_half{count}(1, h))")
        first = 4 if aligned and count == 3 else count
        yield Case(f"float{count}", "float", f"({store}, vload_half({first}, h))")
