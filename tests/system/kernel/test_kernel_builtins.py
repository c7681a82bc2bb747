"""On race-free kernels the interpreter leaves the same bytes as PoCL, built-in by built-in."""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate, chain, product
from pathlib import Path

import numpy as np
import pytest

from support import builtin_cases as cases
from support.builtin_cases import DTYPES, EDGE_COUNT, INTEGERS, REALS, Case, split_type
from support.checker_cli import Checker
from support.pocl_peer import Buffers, Image, Kernel, Pocl, run_in_checker

ITEMS = EDGE_COUNT**2

Both = Callable[[Kernel], tuple[Buffers, Buffers]]


@pytest.fixture(scope="module")
def pocl() -> Pocl:
    return Pocl()


@pytest.fixture
def both(phasecheck: Checker, pocl: Pocl, tmp_path: Path) -> Both:
    def run(kernel: Kernel) -> tuple[Buffers, Buffers]:
        ours = run_in_checker(phasecheck, kernel, tmp_path)
        pixels = {
            name: bytes(len(ours[name])) if image.fill == "zeros" else ours[name]
            for name, image in kernel.images.items()
        }
        return ours, pocl.run(kernel, pixels)

    return run


def edge_table(scalar: str) -> str:
    """The edge values, repeated once so that a vector can start at any of them."""
    values = ", ".join(f"{bits}ul" for bits in cases.edge_bits(scalar) * 2)
    return f"constant u{cases.signed(scalar)} edges_{scalar}[] = {{{values}}};"


def operand(name: str, table: str, index: str) -> str:
    _, count = split_type(name)
    bits = f"{table}[{index}]" if count == 1 else f"vload{count}(0, {table} + {index})"
    return f"as_{name}({bits})"


def declarations(name: str) -> str:
    scalar, _ = split_type(name)
    whole = "int" + name[len(scalar) :]
    a, b, c = (operand(name, f"edges_{scalar}", index) for index in "ijk")
    return f"{name} a = {a}, b = {b}, c = {c}, t; {whole} n = {operand(whole, 'small', 'j')}, ti;"


def room(case: Case) -> int:
    scalar, count = split_type(case.result)
    return ITEMS * count * cases.bits_of(scalar) // 8


def statement(case: Case, start: int) -> str:
    scalar, count = split_type(case.result)
    place = f"(global {scalar} *)(out + {start})"
    return (
        f"({place})[id] = {case.text};"
        if count == 1
        else f"vstore{count}({case.text}, id, {place});"
    )


def kernel_of(chosen: list[Case], starts: list[int]) -> Kernel:
    """Each item takes another pair of edge values."""
    operands = dict.fromkeys(case.operand for case in chosen)
    small = ", ".join(map(str, [*range(-8, 10), 200, -2000] * 2))
    lines = [edge_table(scalar) for scalar in DTYPES]
    lines += [
        f"constant int small[] = {{{small}}};",
        "kernel void main_kernel(global uchar *out) {",
        f"int id = get_global_id(0), i = id % {EDGE_COUNT}, j = id / {EDGE_COUNT};",
        f"int k = (7 * i + 3 * j) % {EDGE_COUNT};",
        "ushort16 halves; private half *h = (private half *)&halves;",
    ]
    for name in operands:
        lines += ["{", declarations(name)]
        lines += [
            statement(c, at) for c, at in zip(chosen, starts, strict=False) if c.operand == name
        ]
        lines += ["}"]
    return Kernel("\n".join([*lines, "}\n"]), starts[-1], ITEMS)


def agree(case: Case, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    if ours.dtype.kind != "f":
        return ours == theirs
    bits = f"i{ours.itemsize}"
    with np.errstate(all="ignore"):
        apart = np.abs(ours.view(bits) - theirs.view(bits))
        near = (np.signbit(ours) == np.signbit(theirs)) & (apart <= case.ulps)
        near |= np.abs(ours - theirs) < case.absolute
    if case.ulps:
        near |= ours == theirs  # PoCL gives some zeros, as of sinpi(1), the wrong sign
    return np.where(np.isnan(ours) | np.isnan(theirs), np.isnan(ours) & np.isnan(theirs), near)


def difference(case: Case, our_bytes: bytes, their_bytes: bytes) -> str | None:
    scalar, count = split_type(case.result)
    ours, theirs = (np.frombuffer(data, DTYPES[scalar]) for data in (our_bytes, their_bytes))
    wrong = np.flatnonzero(~agree(case, ours, theirs))
    if wrong.size == 0:
        return None
    source, _ = split_type(case.operand)
    edges = np.array(cases.edge_bits(source), f"u{cases.bits_of(source) // 8}").view(DTYPES[source])
    item, lane = divmod(int(wrong[0]), count)
    j, i = divmod(item, EDGE_COUNT)
    a, b, c = (edges[(index + lane) % EDGE_COUNT] for index in (i, j, 7 * i + 3 * j))
    return (
        f"{case.operand} {case.text} with {a}, {b}, {c}: {ours[wrong[0]]}, "
        f"but PoCL has {theirs[wrong[0]]} ({wrong.size} differ)"
    )


def each(make: Callable[[str], Iterable[Case]], names: Iterable[str]) -> list[Case]:
    return [case for name in names for case in make(name)]


BATCHES = {
    "integers": each(cases.integer_cases, INTEGERS),
    "integer vectors": each(cases.integer_cases, ["char16", "ushort3", "int4", "ulong2"]),
    "floats": each(cases.real_cases, REALS),
    "float vectors": each(cases.real_cases, ["float3", "double2"]),
    "approximations": each(cases.approximate_cases, ["float", "float2"]),
    "geometry": each(cases.geometric_cases, ["float", "float2", "float3", "float4", "double4"]),
    "conversions": each(cases.conversion_cases, [*DTYPES, "int2", "float4"]),
    "components and halves": list(chain(cases.vector_cases(), cases.half_cases())),
}


@pytest.mark.parametrize("name", BATCHES)
def test_expressions(both: Both, name: str) -> None:
    chosen = BATCHES[name]
    starts = [0, *accumulate(map(room, chosen))]
    ours, theirs = (buffers["out"] for buffers in both(kernel_of(chosen, starts)))
    found = [
        difference(case, ours[start:end], theirs[start:end])
        for case, start, end in zip(chosen, starts, starts[1:], strict=False)
    ]
    assert not any(found), "\n".join(filter(None, found))


MEMORY_KERNEL = """
typedef struct { char tag; int3 at; short parts[3]; double weight; } record;
typedef union { uint whole; uchar bytes[4]; float real; } word;
constant record table[2] = {{1, (int3)(2, 3, 4), {5, 6, 7}, 8.5}, {-1, (int3)(9), {1}, -2}};

record bumped(record r, int by) { r.at.y += by; r.parts[by % 3] = by; return r; }

kernel void main_kernel(global uchar *out) {
    local int tile[32], spread[32];
    local uint counters[2];
    int id = get_local_id(0);
    global int *all = (global int *)out + 512 * get_group_id(0), *mine = all + 128 + 40 * id;

    record r = bumped(table[id & 1], id);
    word w = {.real = r.weight};
    w.bytes[id & 3] ^= r.tag;
    int row[12] = {0};
    vstore3(r.at, id & 3, row);
    vstore8(vload8(0, row + 1), 0, mine);
    vstore3(vload3(0, table[id & 1].parts).zyx, 0, (global short *)(mine + 8));
    mine[10] = w.whole + r.parts[0] + r.parts[1] + r.parts[2];
    switch (id) { case 1: mine[11] = 5; case 2: mine[11] += 6; break; default: mine[11] = -id; }

    global int *cell = mine + 12, *seen = mine + 16;
    *seen++ = atomic_xchg(cell, id - 3);
    *seen++ = atomic_add(cell, 7);
    *seen++ = atomic_sub(cell, 9);
    *seen++ = atomic_max(cell, -2);
    *seen++ = atomic_min((global uint *)cell, 40u);
    *seen++ = atomic_cmpxchg(cell, 1, 77);
    *seen++ = atomic_xor(cell, 0x55) + atomic_or(cell + 1, id) + atomic_and(cell + 2, 3);
    *seen++ = atomic_inc(cell) + atomic_dec(cell + 3);
    *seen++ = atomic_min(cell, -id);
    *seen++ = atomic_max((global uint *)cell, 5u);

    vstore4((int4)(0, 1, 2, 3) * 11 + id, id, tile);
    if (id < 2) counters[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counters[id & 1], tile[31 - id]);
    event_t sent = async_work_group_copy(all, tile, 32, 0);
    sent = async_work_group_strided_copy(all + 32, tile + 1, 16, 3, sent);
    wait_group_events(1, &sent);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    event_t fetched[2] = {
        async_work_group_strided_copy(spread, all + 1, 8, 5, 0),
        async_work_group_copy((local short4 *)(spread + 8), (global short4 *)(all + 4), 4, 0)};
    wait_group_events(2, fetched);
    mine[30] = spread[id] + 100 * spread[15 - id];
    mine[31] = counters[id & 1];
    vstore8((int8)(get_work_dim(), get_global_size(0), get_global_size(1), get_local_size(0),
                   get_num_groups(0), get_global_offset(0), get_global_id(0), get_local_id(2)),
            4, mine);
}
"""


def test_structs_atomics_and_copies(both: Both) -> None:
    ours, theirs = both(Kernel(MEMORY_KERNEL, 4096, 16, 8))
    assert words(ours["out"]) == words(theirs["out"])


def words(data: bytes) -> list[int]:
    return np.frombuffer(data, np.int32).tolist()


def test_collectives(phasecheck: Checker, tmp_path: Path) -> None:
    """PoCL has no collectives, so these are compared with their definitions."""
    folds = {"add": (sum, 0), "min": (min, 2**31 - 1), "max": (max, -(2**31))}
    values = [5, -3, 8, 0, 2, 9, -7, 4, 6, 1]
    texts, expected = [], []
    for group, size in [("work_group", len(values)), ("sub_group", 4)]:
        places = [(values[i - i % size :][:size], i % size) for i in range(len(values))]
        for name, (fold, start) in folds.items():
            texts += [
                f"{group}_{kind}_{name}(v)"
                for kind in ["reduce", "scan_inclusive", "scan_exclusive"]
            ]
            expected += [fold(peers) for peers, _ in places]
            expected += [fold(peers[: i + 1]) for peers, i in places]
            expected += [fold([start, *peers[:i]]) for peers, i in places]
        texts += [f"{group}_broadcast(v, 1)", f"!!{group}_all(v)", f"!!{group}_any(v < 0)"]
        texts += [f"{group}_reduce_max((uint)v)", f"{group}_reduce_min(v * 0.5f) * 2"]
        expected += [peers[1] for peers, _ in places]
        expected += [all(peers) for peers, _ in places]
        expected += [min(peers) < 0 for peers, _ in places]
        expected += [max(peers, key=lambda value: value % 2**32) for peers, _ in places]
        expected += [min(peers) for peers, _ in places]
    stores = "".join(f"mine[{i * len(values)}] = {text};\n" for i, text in enumerate(texts))
    source = f"""constant int values[] = {{{", ".join(map(str, values))}}};
        kernel void main_kernel(global uchar *out) {{
            global int *mine = (global int *)out + get_local_id(0);
            int v = values[get_local_id(0)];
            {stores}
        }}"""
    kernel = Kernel(source, 4 * len(expected), len(values), len(values))
    assert words(run_in_checker(phasecheck, kernel, tmp_path)["out"]) == expected


def sampled_reads() -> Iterable[tuple[str, str]]:
    """A sampler's flags, and a read through it, which is called `S`."""
    for mode, kind in product(
        ["CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"], ["NEAREST", "LINEAR"]
    ):
        flags = f"CLK_ADDRESS_{mode} | CLK_FILTER_{kind} | CLK_NORMALIZED_COORDS_"
        for read in [
            "line, S, at.x",
            "plane, S, at.xy",
            "volume, S, at",
            "stack, S, (float4)(at.xy, layer, 0)",
        ]:
            # PoCL scales a layer like a coordinate, which is harmless only past the ends.
            unit = re.sub(r"\bat\b", "unit", read).replace("layer", "layer < 1 ? -1 : 9")
            yield flags + "TRUE", unit
            if "CLAMP" in mode:
                yield flags + "FALSE", read
        if "CLAMP" in mode and kind == "NEAREST":
            yield flags + "FALSE", "plane, S, convert_int2(at.xy)"
            yield flags + "FALSE", "stack, S, convert_int4(at)"


def test_samplers(both: Both) -> None:
    reads = list(sampled_reads())
    items = 64
    samplers = "".join(
        f"constant sampler_t s{i} = {flags};\n" for i, (flags, _) in enumerate(reads)
    )
    stores = "".join(
        f"mine[{i * items}] = read_imagef({read.replace('S', f's{i}')});\n"
        for i, (_, read) in enumerate(reads)
    )
    source = f"""{samplers}
        kernel void main_kernel(global uchar *out, image1d_t line, image2d_t plane,
                image3d_t volume, image2d_array_t stack) {{
            int id = get_global_id(0);
            global float4 *mine = (global float4 *)out + id;
            float4 at = convert_float4(id * (int4)(1, 5, 11, 0) % 32 - 8) / 4, unit = at / 4;
            float layer = at.z + 0.125f;
            {stores}
        }}"""
    images = {
        "line": Image((4,), "RGBA", "FLOAT", "iota"),
        "plane": Image((4, 3), "RGBA", "FLOAT", "iota"),
        "volume": Image((4, 3, 2), "RGBA", "FLOAT", "iota"),
        "stack": Image((4, 3, 3), "RGBA", "FLOAT", "iota", is_array=True),
    }
    results = both(Kernel(source, 16 * items * len(reads), items, images=images))
    ours, theirs = (np.frombuffer(r["out"], np.float32).reshape(len(reads), -1) for r in results)
    wrong = [
        read
        for read, a, b in zip(reads, ours, theirs, strict=True)
        if not np.allclose(a, b, atol=1e-4)
    ]
    assert not wrong, "\n".join(map(str, wrong))


# In an integer format with no alpha, PoCL reads it as 0 where OpenCL says 1.
FORMATS = [
    *product(["RGBA", "R", "A"], ["UNORM_INT8", "SNORM_INT16", "FLOAT"]),
    *product(["RGBA"], ["SNORM_INT8", "UNORM_INT16", "HALF_FLOAT", "SIGNED_INT16", "SIGNED_INT32"]),
    *product(["RGBA"], ["SIGNED_INT8", "UNSIGNED_INT8", "UNSIGNED_INT16", "UNSIGNED_INT32"]),
    *product(["BGRA"], ["UNORM_INT8", "UNSIGNED_INT8"]),
]


def test_pixel_formats(both: Both) -> None:
    images, parameters, lines = {}, [], []
    for i, (order, channel) in enumerate(FORMATS):
        kind = {"SIGNED": "i", "UNSIGNED": "ui"}.get(channel.split("_")[0], "f")
        fill = "{0.25, 0.5, -0.75, 0.125}" if kind == "f" else "{1, 2, 100, 4}"
        images[f"from_{order}_{channel}"] = Image((2, 2), order, channel, fill)
        images[f"to_{order}_{channel}"] = Image((4, 2), order, channel)
        source, target = list(images)[-2:]
        parameters += [f"read_only image2d_t {source}", f"write_only image2d_t {target}"]
        lines += [
            f"write_image{kind}({target}, at, colour_{kind});",
            f"mine[{16 * i}] = convert_float4(read_image{kind}({source}, at % 2));",
            f"mine[{16 * i + 8}] = convert_float4((int4)(get_image_dim({target}), "
            f"get_image_channel_order({source}), get_image_channel_data_type({source})));",
        ]
    text = f"""kernel void main_kernel(global uchar *out, {", ".join(parameters)}) {{
            int id = get_global_id(0);
            int2 at = (int2)(id % 4, id / 4);
            global float4 *mine = (global float4 *)out + id;
            int4 colour_i = (int4)(1, -30, 9000, -70000) * id;
            uint4 colour_ui = abs(colour_i);
            float4 colour_f = (float4)(0.125f, -0.25f, 0.375f, 0.0625f) * id;
            {chr(10).join(lines)}
        }}"""
    ours, theirs = both(Kernel(text, 256 * len(FORMATS), 8, images=images))
    assert [name for name in theirs if name != "out" and ours[name] != theirs[name]] == []
    mine, peer = (
        np.frombuffer(r["out"], np.float32).reshape(len(FORMATS), -1) for r in (ours, theirs)
    )
    assert [f for f, a, b in zip(FORMATS, mine, peer, strict=True) if not np.allclose(a, b)] == []
