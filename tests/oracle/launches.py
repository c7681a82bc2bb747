"""Random launches and inputs, stated in full, that meet a kernel's contract."""

import re
from dataclasses import dataclass
from random import Random

from generators.open_kernels import ANY_VALUE, EDGES, OpenKernel
from oracle.contracts import Clause, Values, clauses, expression, nearby, satisfy

BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
QUALIFIERS = r"\b(?:__)?(?:global|local|constant|const|volatile|restrict)\b|\*"
LONGEST_BUFFER = 2048
SPARE_LENGTH = 256  # of a buffer for which the proof gives none
MOST_ITEMS = 600
MOST_CONTENDING_ITEMS = 4  # since each order of their atomic operations is an execution


@dataclass(frozen=True)
class Parameter:
    name: str
    is_buffer: bool
    is_local: bool
    values: range | None  # of an integer, or of a buffer's integer elements


def parameter_of(text: str) -> Parameter:
    *kind, name = re.sub(QUALIFIERS, " ", text).split()
    integer = re.fullmatch(r"(?:atomic_)?(u|unsigned )?(char|short|int|long)", " ".join(kind))
    values = None
    if integer:
        count = 1 << BITS[integer[2]]
        values = range(count) if integer[1] else range(-count // 2, count // 2)
    return Parameter(name, "*" in text, bool(re.search(r"\b(__)?local\b", text)), values)


def in_opencl_words(text: str) -> str:
    for word, function in (("blockDim", "local_size"), ("gridDim", "num_groups")):
        for axis, letter in enumerate("xyz"):
            text = text.replace(f"{word}.{letter}", f"{function}({axis})")
    return text.replace("warpSize", "32")


class Launches:
    def __init__(self, kernel: OpenKernel, inferred: list[str], lengths: dict[str, str]) -> None:
        source = kernel.source
        self.random = Random(source)
        self.likely = kernel.likely
        signature = re.search(rf"{kernel.name}\s*\(([^)]*)\)", source)
        assert signature
        declared = [parameter_of(each) for each in signature[1].split(",") if each.strip()]
        self.parameters = {each.name: each for each in declared}
        self.lengths = {name: expression(in_opencl_words(text)) for name, text in lengths.items()}
        lines = [*kernel.requires, *inferred]
        if fixed := re.search(r"reqd_work_group_size\((\d+), *(\d+), *(\d+)\)", source):
            lines += [f"local_size({axis}) == {fixed[axis + 1]}" for axis in range(3)]
        contract = [clause for line in lines for clause in clauses(in_opencl_words(line))]
        self.on_contents = [
            clause for clause in contract if re.search(r"(each|distinct|increasing)\(", clause.text)
        ]
        self.contract = [clause for clause in contract if clause not in self.on_contents]
        self.names = {name for each in [*contract, *self.lengths.values()] for name in each.names}
        self.axes = {int(axis) for axis in re.findall(r"get_\w+\((\d)\)", source)} | {0}
        self.has_warps = "__global__" in source
        self.has_sub_groups = "sub_group" in source
        # A negative size that meets an unsigned id is no longer below 2^31, as proofs assume.
        self.least_size = -1 if re.search(r"\bint g = ", source) and "uint i " not in source else 0
        self.most_items = MOST_CONTENDING_ITEMS if "atom" in source else MOST_ITEMS

    def has_length(self, buffer: str) -> bool:
        """Whether the contract or the proof says how long it must be."""
        return buffer in self.lengths or f"length({buffer})" in self.names

    def fits(self, name: str, value: int) -> bool:
        if name == "sub_group_size":
            return value in (4, 8, 16, 32, 64, 128)
        if name.startswith(("local_size(", "num_groups(", "length(")):
            return 1 <= value <= LONGEST_BUFFER
        parameter = self.parameters[name.split("[")[0]]
        is_free = parameter.name in ANY_VALUE or parameter.name in self.likely
        is_modest = is_free or self.least_size <= value <= LONGEST_BUFFER
        return is_modest and value in (parameter.values or range(LONGEST_BUFFER))

    def draw(self, name: str, values: Values) -> int:
        pick, chance = self.random.choice, self.random.random()
        if name.startswith(("local_size(", "num_groups(")):
            if int(name[-2]) not in self.axes:
                return 1
            if name.startswith("num_groups("):
                return pick([1, 1, 2, 2, 2, 3, 3, 4, 5, 9])
            if self.has_warps:
                return pick([2, 16, 20, 32, 32, 48, 64, 64, 96])
            return pick(
                [32, 33, 64, 130, 257] if chance < 0.04 else [1, 2, 2, 3, 4, 4, 5, 8, 9, 16]
            )
        if name == "sub_group_size":
            return pick([4, 4, 8, 16])
        if name in self.likely and chance < 0.85:
            return self.likely[name]
        if name in ANY_VALUE and name in EDGES and chance < 0.5:
            return pick(EDGES[name])
        items = values["local_size(0)"] * values["num_groups(0)"]
        while True:
            near = pick([0, 1, 2, 4, 8, items, items, values["local_size(0)"], 2 * items])
            value = (pick([128, 256]) if chance > 0.98 else near) + pick([-1, 0, 0, 1])
            if self.fits(name, value):
                return value

    def scalars(self) -> Values | None:
        values: Values = {}
        sizes = [f"{size}({axis})" for axis in range(3) for size in ("local_size", "num_groups")]
        arguments = [name for name, each in self.parameters.items() if not each.is_buffer]
        others = sorted(
            name for name in self.names if not re.match(r"(each|distinct|incr)\w*\(", name)
        )
        for name in dict.fromkeys([*sizes, "sub_group_size", *arguments, *others]):
            values[name] = self.draw(name, values)
        if not satisfy(
            self.contract, values, lambda name: self.draw(name, values), self.fits, self.random
        ):
            return None
        items = 1
        for name in sizes:
            items *= values[name]
        return values if items <= self.most_items else None

    def candidates(self, buffer: Parameter, length: int, values: Values) -> list[int]:
        """Values that each element may have."""
        key = f"each({buffer.name})"
        bounds: list[Clause] = [clause for clause in self.on_contents if key in clause.names]
        pool = [*range(self.random.choice([1, 2, 4, length, length + 3, 2 * length]))]
        if buffer.name in ANY_VALUE and self.random.random() < 0.6:
            pool = [*pool[:4], *EDGES["x"], values.get("x", 0)]
        pool += [nearby(clause, values | {key: 0}, self.random) for clause in bounds * 3]
        return [
            value
            for value in dict.fromkeys(pool)
            if self.fits(buffer.name, value)
            and all(clause.holds(values | {key: value}) for clause in bounds)
        ]

    def contents(self, buffer: Parameter, length: int, values: Values) -> list[int] | None:
        pool, name = self.candidates(buffer, length, values), buffer.name
        texts = {clause.text for clause in self.on_contents}
        if len(pool) < (length if f"distinct({name})" in texts else 1):
            return None
        if f"distinct({name})" in texts:
            elements = self.random.sample(pool, length)
        else:
            elements = self.random.choices(pool, k=length)
        if f"increasing({name})" in texts:
            elements.sort()
        for key in self.names:
            if (cell := re.fullmatch(rf"{name}\[(\d+)\]", key)) and int(cell[1]) < length:
                if (
                    any(f"({name})" in text for text in texts)
                    and elements[int(cell[1])] != values[key]
                ):
                    return None
                elements[int(cell[1])] = values[key]
        return elements

    def input(self, parameter: Parameter, values: Values) -> str | None:
        name = parameter.name
        if not parameter.is_buffer:
            return str(values[name])
        length = values.get(f"length({name})", SPARE_LENGTH)
        if name in self.lengths and f"length({name})" not in values:
            try:
                length = max(1, self.lengths[name].value(values))
            except ZeroDivisionError:
                return None
        if length > LONGEST_BUFFER:
            return None
        if parameter.is_local:
            return f"local({length})"
        is_spoken_of = any(
            re.search(rf"\b{name}\b", key) for key in self.names - {f"length({name})"}
        )
        if not is_spoken_of and (not parameter.values or name.startswith("out") or length > 64):
            return (
                f"{self.random.choice(['zeros', 'iota'] if length < 128 else ['zeros'])}({length})"
            )
        elements = self.contents(parameter, length, values)
        return f"{{{','.join(map(str, elements))}}}" if elements else None

    def directives(self) -> str | None:
        """`@Launch` and `@Input` lines, or None if this attempt met a clause or a limit."""
        values = self.scalars()
        if values is None:
            return None
        inputs = {name: self.input(each, values) for name, each in self.parameters.items()}
        if None in inputs.values():
            return None
        local = [values[f"local_size({axis})"] for axis in range(3)]
        whole = [local[axis] * values[f"num_groups({axis})"] for axis in range(3)]
        used = max(axis + 1 for axis in range(3) if axis in self.axes or whole[axis] > 1)
        lines = f"// @Launch: global={','.join(map(str, whole[:used]))}"
        lines += f" local={','.join(map(str, local[:used]))}"
        lines += f" subgroup={values['sub_group_size']}\n" if self.has_sub_groups else "\n"
        stated = ", ".join(f"{name} = {text}" for name, text in inputs.items())
        return lines + (f"// @Input: {stated}\n" if stated else "")

    def some(self, count: int) -> list[str]:
        """Up to `count` different ones."""
        found: dict[str, None] = {}
        for _ in range(6 * count):
            if len(found) < count and (lines := self.directives()):
                found[lines] = None
        return [*found]
