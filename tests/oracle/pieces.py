"""Random expressions and statements for one thread."""

from collections.abc import Callable
from random import Random

from oracle import syntax as s
from oracle.events import OPERATORS
from oracle.paths import FETCH_OPERATORS
from oracle.style import Style

# The nearest order that C allows on a load, and on a store.
FOR_LOAD = {"release": "relaxed", "acq_rel": "acquire"}
FOR_STORE = {"acquire": "relaxed", "acq_rel": "release"}


class Pieces:
    """Call its methods in the order of the text: an expression uses only earlier registers."""

    def __init__(
        self, rng: Random, style: Style, dialect: str, initial: dict[str, list[int]]
    ) -> None:
        self.rng = rng
        self.style = style
        self.scoped = dialect == "OPENCL"
        self.initial = initial
        self.registers: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def mode(self, nearest: dict[str, str]) -> s.Mode:
        order = self.rng.choice(self.style.orders)
        scope = self.rng.choice(self.style.scopes) if self.scoped else "device"
        if scope != "device" or (self.scoped and self.chance(0.5)):
            return s.Mode(nearest.get(order, order), scope)
        return s.Mode(
            None if order == "seq_cst" and self.chance(0.3) else nearest.get(order, order)
        )

    def mode_or_plain(self, nearest: dict[str, str]) -> s.Mode | None:
        return None if self.chance(self.style.plain_accesses) else self.mode(nearest)

    def location(self) -> str:
        return self.rng.choice(list(self.initial))

    def pointer(self, name: str) -> s.Pointer:
        size = len(self.initial[name])
        if size == 1 or self.chance(0.2):
            return s.Pointer(name)
        if self.registers and self.chance(0.7):
            return s.Pointer(name, self.dependent_value())
        return s.Pointer(name, s.Literal(size if self.chance(0.05) else self.rng.randrange(size)))

    def constant(self) -> s.Literal:
        return s.Literal(self.rng.choice([1, 1, 1, 2, 2, 3, 0, -1]))

    def register(self) -> s.Register:
        return s.Register(
            self.registers[-1] if self.chance(0.6) else self.rng.choice(self.registers)
        )

    def dependent_value(self) -> s.Expression:
        return self.register() if self.chance(0.6) else self.formula(self.rng.choice([1, 1, 2, 3]))

    def value(self) -> s.Expression:
        return self.dependent_value() if self.registers and self.chance(0.3) else self.constant()

    def formula(self, depth: int) -> s.Expression:
        if depth == 0:
            return self.register() if self.registers and self.chance(0.6) else self.constant()
        if self.chance(0.1):
            return s.Not(self.formula(depth - 1))
        sides = [self.formula(depth - 1), self.formula(self.rng.randrange(depth))]
        self.rng.shuffle(sides)
        return s.Binary(self.rng.choice(list(OPERATORS)), *sides)

    def guard(self) -> s.Expression:
        if self.registers and self.chance(0.2):
            return self.dependent_value()
        tested: s.Expression = self.register() if self.registers else self.load(self.location())
        return s.Binary(
            self.rng.choice(["==", "==", "!="]), tested, s.Literal(self.rng.randrange(2))
        )

    def load(self, name: str) -> s.Load:
        return s.Load(self.pointer(name), self.mode_or_plain(FOR_LOAD))

    def update(self, name: str) -> s.Update:
        operation = self.rng.choice(["exchange", "exchange", "fetch_add", *FETCH_OPERATORS])
        return s.Update(operation, self.pointer(name), self.value(), self.mode({}))

    def compare_exchange(self, name: str) -> s.CompareExchange:
        mode = self.mode({})
        failure_order = None
        if mode.order:
            failure_order = self.rng.choice(["relaxed", FOR_LOAD.get(mode.order, mode.order)])
        target, expected = self.pointer(name), self.pointer(self.location())
        return s.CompareExchange(
            target, expected, self.value(), mode, failure_order, self.chance(0.4)
        )

    def several_accesses(self, count: int) -> s.Expression:
        """Operators, calls and indices, nested so that they make about `count` accesses."""
        name = self.location()
        if count == 1:
            kinds: list[Callable[[str], s.Expression]] = [self.load] * 5
            kinds += [self.update, self.update, self.compare_exchange]
            return self.rng.choice(kinds)(name)
        if self.chance(0.15):
            return s.Update("exchange", *self.place_and_value(name, count - 1), self.mode({}))
        left = self.rng.randrange(1, count)
        operator = self.rng.choice(["+", "+", "-", "&&", "||", self.rng.choice(list(OPERATORS))])
        return s.Binary(operator, self.several_accesses(left), self.several_accesses(count - left))

    def place_and_value(self, name: str, count: int) -> tuple[s.Pointer, s.Expression]:
        if count == 1 or len(self.initial[name]) == 1:
            return self.pointer(name), self.several_accesses(count)
        index = s.Binary("&", self.several_accesses(1), s.Literal(1))
        return s.Pointer(name, index), self.several_accesses(count - 1)

    def keep(self, value: s.Expression) -> s.Evaluate:
        if not self.registers or self.chance(0.9):
            self.registers.append(f"r{len(self.registers)}")
        return s.Evaluate(value, self.registers[-1])

    def read(self, name: str) -> s.Statement:
        return self.keep(self.update(name) if self.chance(0.1) else self.load(name))

    def write(self, name: str, value: s.Expression | None = None) -> s.Statement:
        if value is None and self.chance(0.1):
            return s.Evaluate(self.update(name))
        return s.Store(self.pointer(name), value or self.value(), self.mode_or_plain(FOR_STORE))

    def access(self, name: str) -> s.Statement:
        return self.read(name) if self.chance(0.5) else self.write(name)

    def flags(self) -> frozenset[str]:
        return frozenset(self.rng.choice(self.style.fence_regions) if self.scoped else [s.GLOBAL])

    def fence(self) -> s.Fence:
        order = self.rng.choice(["seq_cst", "seq_cst", "acq_rel", *self.style.orders[:3]])
        scope = self.rng.choice(self.style.scopes) if self.scoped else None
        return s.Fence(self.flags(), s.Mode(order, scope))

    def barrier(self, label: str) -> s.Statement:
        return s.Barrier(label, self.flags()) if self.scoped else self.fence()

    def counted_loop(self, body: list[s.Statement]) -> list[s.Statement]:
        """Runs `body` once or twice, so that it ends within a bound of 2 or 3."""
        counter = s.Register(f"i{len(self.registers)}")
        guard = s.Binary("<", counter, s.Literal(self.rng.choice([1, 1, 2])))
        step = s.Evaluate(s.Binary("+", counter, s.Literal(1)), counter.name)
        return [s.Evaluate(s.Literal(0), counter.name), s.While(guard, [*body, step])]

    def wait(self, name: str) -> s.While:
        """A loop on a location: a mere wait, or one with effects that the bound then cuts."""
        form = self.rng.choice(["load", "load", "load", "exchange", "update", "compare_exchange"])
        guard: s.Expression
        if form == "load":
            guard = s.Binary("==", self.load(name), s.Literal(0))
        elif form == "exchange":
            guard = s.Update("exchange", self.pointer(name), s.Literal(1), self.mode({}))
        elif form == "update":
            guard = s.Not(self.update(name))
        else:
            guard = s.Not(self.compare_exchange(name))
        return s.While(guard, self.anything(depth=0) if self.chance(0.4) else [])

    def anything(self, depth: int) -> list[s.Statement]:
        weights = {"access": 12, "update": 2, "compare_exchange": 2, "fence": 2, "barrier": 1}
        weights |= {"operands": 1, "formula": 1}
        if depth:
            weights |= {"if": 4, "wait": 1, "count": 1}
        name = self.location()
        match self.rng.choices(list(weights), list(weights.values()))[0]:
            case "access":
                return [self.access(name)]
            case "update":
                return [self.keep(self.update(name))]
            case "compare_exchange":
                return [self.keep(self.compare_exchange(name))]
            case "fence":
                return [self.fence()]
            case "barrier":
                return [self.barrier(self.rng.choice(["B1", "B1", "B2"]))]
            case "operands":
                operator = self.rng.choice(list(OPERATORS))
                return [self.keep(s.Binary(operator, self.load(name), self.load(self.location())))]
            case "formula":
                return [self.keep(self.formula(3))]
            case "if":
                guard, then = self.guard(), self.anything(depth - 1)
                return [s.If(guard, then, self.anything(depth - 1) if self.chance(0.4) else [])]
            case "wait":
                return [self.wait(name)]
            case _:
                return self.counted_loop(self.anything(depth - 1))
