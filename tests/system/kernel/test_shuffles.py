"""Seeded random kernels that shuffle in divergent code, against a lock-step evaluation."""

import os
from collections.abc import Callable
from pathlib import Path
from random import Random

import pytest

from support.checker_cli import Checker, Json, finding_kinds

COUNT = int(os.environ.get("PHASECHECK_ENGINES_COUNT", "150"))
LANES = 4
HEADER = """\
#define FLAG(i) ((global atomic_int *)flags + i)
int turned(int v, int by) { return sub_group_shuffle_xor(v, by); }
"""

# Each lane's value, or None where it is undefined. A step gives the lanes that go on after it.
Values = list[int | None]
Step = Callable[[Values, set[int], int], set[int]]


class Writer:
    def __init__(self, seed: int, has_atomics: bool) -> None:
        self.random = Random(f"shuffles {seed}")
        self.atomics_left = 3 if has_atomics else 0

    def shuffle(self) -> tuple[str, Step]:
        by = self.random.choice([0, 1, 1, 1, 2])
        call = self.random.choice(["turned", "sub_group_shuffle_xor"])

        def step(values: Values, active: set[int], turn: int) -> set[int]:
            old = list(values)
            for lane in active:
                taken = old[lane ^ by] if lane ^ by in active else None
                values[lane] = None if taken is None else (2 * taken + lane + 1) % 256
            return active

        return f"v = (2 * {call}(v, {by}) + lane + 1) % 256;", step

    def condition(self, in_loop: bool) -> tuple[str, Callable[[int, int], bool]]:
        mask = self.random.choice([0b0011, 0b1100, 0b1100, 0b0101, 0b0111])
        shift = 2 * in_loop
        turn = "i" if in_loop else "0"
        text = f"{mask} >> (lane + {shift} * {turn}) % 4 & 1"
        return text, lambda lane, i: bool(mask >> (lane + shift * i) % 4 & 1)

    def branch(self, depth: int, in_loop: bool) -> tuple[str, Step]:
        text, holds = self.condition(in_loop)
        if self.atomics_left and self.random.random() < 0.5:
            self.atomics_left -= 1
            text += f" && !atomic_load_explicit(FLAG({self.random.randrange(2)}), 0)"
        (yes, on_yes), (no, on_no) = self.block(depth + 1, in_loop), self.block(depth + 1, in_loop)
        leaves = in_loop and self.random.random() < 0.3

        def step(values: Values, active: set[int], turn: int) -> set[int]:
            taking = {lane for lane in active if holds(lane, turn)}
            going_on = on_yes(values, taking, turn)
            return on_no(values, active - taking, turn) | (set() if leaves else going_on)

        return f"if ({text}) {{\n{yes}{'break;' if leaves else ''}\n}} else {{\n{no}}}", step

    def loop(self, depth: int) -> tuple[str, Step]:
        extra = self.random.randrange(2)
        body, on_body = self.block(depth + 1, True)

        def step(values: Values, active: set[int], turn: int) -> set[int]:
            inside = active
            for i in range(3):
                inside = on_body(values, {n for n in inside if i < 2 + extra * (n // 2)}, i)
            return active

        return f"for (int i = 0; i < 2 + {extra} * (lane / 2); i++) {{\n{body}}}", step

    def store(self) -> tuple[str, Step]:
        self.atomics_left -= 1
        lane, flag = self.random.randrange(LANES), self.random.randrange(2)
        return f"if (lane == {lane}) atomic_store_explicit(FLAG({flag}), 1, 0);", lambda _, a, t: a

    def statement(self, depth: int, in_loop: bool) -> tuple[str, Step]:
        draw = self.random.random() if depth < 2 else 1
        if draw < 0.35:
            return self.branch(depth, in_loop)
        if draw < 0.5 and not in_loop:
            return self.loop(depth)
        return self.store() if draw < 0.7 and self.atomics_left and not in_loop else self.shuffle()

    def block(self, depth: int, in_loop: bool) -> tuple[str, Step]:
        count = self.random.randrange(2) if depth else 3
        statements = [self.statement(depth, in_loop) for _ in range(count)]

        def step(values: Values, active: set[int], turn: int) -> set[int]:
            for _, each in statements:
                active = each(values, active, turn)
            return active

        return "".join(f"{text}\n" for text, _ in statements), step


def random_kernel(seed: int, has_atomics: bool) -> tuple[str, Values]:
    body, step = Writer(seed, has_atomics).block(0, False)
    values: Values = list(range(LANES))
    step(values, set(range(LANES)), 0)
    terms = " and ".join(f"out[{lane}] == 0" for lane in range(LANES))
    text = (
        f"// @Kernel: k{seed}\n// @Launch: global={LANES} local={LANES} subgroup={LANES}\n"
        f"// @Input: out = zeros({LANES}), flags = zeros(2)\n// @Output: exists ({terms})\n"
        f"kernel void k{seed}(global int *out, global int *flags) {{\n"
        f"int lane = get_local_id(0), v = lane;\n{body}out[lane] = v;\n}}\n"
    )
    return text, values


def answers(phasecheck: Checker, path: Path, engine: str) -> list[set[tuple[int, ...]] | None]:
    """Each kernel's outcomes, or None if it uses an undefined value."""

    def answer(result: Json) -> set[tuple[int, ...]] | None:
        assert finding_kinds(result) <= {"undefined_value"} and result["complete"], result
        outcomes = {tuple(outcome["state"].values()) for outcome in result["outcomes"]}
        return None if result["findings"] else outcomes

    report = phasecheck.report("check", path, "--engine", engine, "--timeout=600")
    return [answer(result) for result in report["results"]]


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_lanes_reconverge(phasecheck: Checker, tmp_path: Path, engine: str) -> None:
    kernels = [random_kernel(seed, False) for seed in range(COUNT)]
    path = tmp_path / "shuffles.cl"
    path.write_text(HEADER + "".join(text for text, _ in kernels))
    found = answers(phasecheck, path, engine)
    for (text, values), outcomes in zip(kernels, found, strict=True):
        assert outcomes == (None if None in values else {tuple(values)}), text
    assert None in found and any(found)


def test_searches_agree_where_atomics_decide_the_lanes(phasecheck: Checker, tmp_path: Path) -> None:
    # Few kernels have several outcomes, so a smaller sample may have none.
    kernels = [random_kernel(seed, True)[0] for seed in range(max(COUNT, 150))]
    path = tmp_path / "shuffles.cl"
    path.write_text(HEADER + "".join(kernels))
    fast, general = answers(phasecheck, path, "explore"), answers(phasecheck, path, "enumerate")
    for text, ours, theirs in zip(kernels, fast, general, strict=True):
        assert ours == theirs, text
    assert any(outcomes and len(outcomes) > 1 for outcomes in fast)


def choosing_kernel(seed: int) -> str:
    """Short branches over variables, an array, a vector and a call."""
    random = Random(f"choices {seed}")
    places = ["a", "b", "c", "t[0]", "t[1]", "v.x", "v.y"]

    def value(depth: int) -> str:
        if depth == 0 or random.random() < 0.3:
            return random.choice([*places, "3", "t[a & 1]"])
        form = random.choice(["({} ? {} : {})", "({} < {})", "({} - {})", "pick({}, {})"])
        return form.format(*(value(depth - 1) for _ in range(3)))

    def statement(depth: int) -> str:
        if depth == 0 or random.random() < 0.3:
            assignment = f"{random.choice(places)} = {value(2)};"
            return random.choice([*[assignment] * 4, "{ int s = a; a = b; b = s; }", "v = v.yx;"])
        arms = [" ".join(statement(depth - 1) for _ in range(random.randrange(3))) for _ in "ab"]
        return f"if ({value(1)}) {{ {arms[0]} }} else {{ {arms[1]} }}"

    body = " ".join(statement(2) for _ in range(4))
    stores = " ".join(f"out[8 * id + {i}] = {place};" for i, place in enumerate(places))
    return f"""kernel void k{seed}(global int *out) {{
        int id = get_global_id(0), a = id & 1, b = id >> 1, c = 2 - id, t[2] = {{id % 3, 0}};
        int2 v = (int2)(id & 2, 1);
        for (int i = 0; i < 2; i++) {{ {body} }}
        {stores} }}\n"""


@pytest.mark.parametrize("words", [[], ["--no-batches"], ["--engine", "enumerate"]])
def test_if_conversion_keeps_values(phasecheck: Checker, tmp_path: Path, words: list[str]) -> None:
    text = "// @Launch: global=4 local=4 subgroup=4\n// @Input: out = zeros(32)\n"
    text += "int pick(int x, int y) { if (x > y) return x - 1; return y; }\n"
    text += "".join(map(choosing_kernel, range(COUNT // 3)))
    shuffle = "kernel void last(global int *out) { sub_group_shuffle_xor(1, 1); }\n"
    memories = []
    for source in (text, text + shuffle):
        (tmp_path / "k.cl").write_text(source)
        results = phasecheck.document("check", "--buffers", *words, tmp_path / "k.cl")["results"]
        assert {each["status"] for each in results} == {"pass"}
        memories.append([each["buffers"] for each in results if each["name"] != "last"])
    assert memories[0] == memories[1]
