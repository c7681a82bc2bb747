"""Turns a syntax tree into the text of a litmus test, one statement to a line."""

from oracle import syntax as s

# C's levels, loosest first. Only the parentheses that these require are written, so that the
# checker's parser has to get them right.
LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "+ -", "*"]
PRECEDENCE = {operator: rank for rank, level in enumerate(LEVELS) for operator in level.split()}
UNARY = len(LEVELS)


def render(program: s.Program) -> str:
    """The program's text. It also gives each statement its line number."""
    lines = [f"{program.dialect} {program.name}", initial_state(program)]
    for number, thread in enumerate(program.threads):
        placement = f"@wg {thread.work_group}, dev {thread.device}"
        parameters = ", ".join(map(parameter, thread.parameters))
        lines.append(
            f"P{number}{placement if program.dialect == 'OPENCL' else ''} ({parameters}) {{"
        )
        BodyWriter(program.dialect, lines).thread(thread)
        lines.append("}")
    if program.shown:
        lines.append(f"locations [{' '.join(term + ';' for term in program.shown)}]")
    lines.append(f"{program.quantifier} ({proposition(program.proposition)})")
    return "\n".join(lines) + "\n"


def initial_state(program: s.Program) -> str:
    entries = []
    for name, values in program.initial.items():
        if len(values) == 1:
            entries.append(f"[{name}] = {values[0]};")
        else:
            entries.append(f"atomic_int {name}[{len(values)}] = {{{', '.join(map(str, values))}}};")
    return f"{{ {' '.join(entries)} }}"


def parameter(declared: s.Parameter) -> str:
    region = f"{declared.region} " if declared.region else ""
    return f"{region}{'atomic_int' if declared.atomic_type else 'int'}* {declared.name}"


class BodyWriter:
    def __init__(self, dialect: str, lines: list[str]) -> None:
        self.dialect = dialect
        self.lines = lines
        self.declared: set[str] = set()

    def thread(self, thread: s.Thread) -> None:
        # As in C, a register that a nested block sets is declared before that block.
        for statement in thread.body:
            if isinstance(statement, s.If | s.While):
                for node in s.walk(statement):
                    if isinstance(node, s.Evaluate) and node.register:
                        self.declare(node.register)
            self.block([statement], depth=1)

    def declare(self, register: str) -> None:
        if register not in self.declared:
            self.declared.add(register)
            self.lines.append(f"  int {register} = 0;")

    def block(self, statements: list[s.Statement], depth: int) -> None:
        indent = "  " * depth
        for statement in statements:
            self.lines.append(indent + self.first_line(statement))
            statement.line = len(self.lines)
            if isinstance(statement, s.While):
                self.block(statement.body, depth + 1)
                self.lines.append(indent + "}")
            elif isinstance(statement, s.If):
                self.block(statement.then, depth + 1)
                if statement.otherwise:
                    self.lines.append(indent + "} else {")
                    self.block(statement.otherwise, depth + 1)
                self.lines.append(indent + "}")

    def first_line(self, statement: s.Statement) -> str:
        match statement:
            case s.Evaluate(value, register):
                if register is None:
                    return f"{expression(value)};"
                declaration = "" if register in self.declared else "int "
                self.declared.add(register)
                return f"{declaration}{register} = {expression(value)};"
            case s.Store(target, value, mode):
                if mode is None:
                    return f"{dereference(target)} = {expression(value)};"
                return call("store", [pointer(target), expression(value)], mode) + ";"
            case s.Fence(regions, mode):
                if self.dialect == "C":
                    return f"atomic_thread_fence(memory_order_{mode.order});"
                arguments = f"memory_order_{mode.order}, memory_scope_{mode.scope}"
                return f"atomic_work_item_fence({flags(regions)}, {arguments});"
            case s.Barrier(label, regions):
                return f"{label}: barrier({flags(regions)});"
            case s.If(guard):
                return f"if ({expression(guard)}) {{"
            case s.While(guard):
                return f"while ({expression(guard)}) {{"


def flags(regions: frozenset[str]) -> str:
    return " | ".join(f"CLK_{region.upper()}_MEM_FENCE" for region in sorted(regions))


def call(name: str, arguments: list[str], mode: s.Mode, failure_order: str | None = None) -> str:
    if mode.order is None:
        return f"atomic_{name}({', '.join(arguments)})"
    orders = [f"memory_order_{order}" for order in (mode.order, failure_order) if order]
    scope = [f"memory_scope_{mode.scope}"] if mode.scope else []
    return f"atomic_{name}_explicit({', '.join(arguments + orders + scope)})"


def pointer(target: s.Pointer) -> str:
    if target.index is None:
        return target.name
    return f"{target.name} + {expression(target.index, PRECEDENCE['*'])}"


def dereference(target: s.Pointer) -> str:
    return f"*{target.name}" if target.index is None else f"*({pointer(target)})"


def expression(node: s.Expression, context: int = 0) -> str:
    """The text of `node`, in parentheses if it binds more loosely than `context` allows."""
    match node:
        case s.Literal(value):
            return str(value)
        case s.Register(name):
            return name
        case s.Not(operand):
            return "!" + expression(operand, UNARY)
        case s.Binary(operator, left, right):
            rank = PRECEDENCE[operator]
            text = f"{expression(left, rank)} {operator} {expression(right, rank + 1)}"
            return f"({text})" if rank < context else text
        case s.Load(source, mode):
            return call("load", [pointer(source)], mode) if mode else dereference(source)
        case s.Update(operation, target, operand, mode):
            return call(operation, [pointer(target), expression(operand)], mode)
        case s.CompareExchange(target, expected, desired, mode, failure_order, weak):
            arguments = [pointer(target), pointer(expected), expression(desired)]
            strength = "weak" if weak else "strong"
            return call(f"compare_exchange_{strength}", arguments, mode, failure_order)


def proposition(node: s.Proposition, in_conjunction: bool = False) -> str:
    match node:
        case s.Comparison(term, equal, value):
            return f"{term} {'=' if equal else '!='} {value}"
        case s.Negation(operand):
            return f"~({proposition(operand)})"
        case s.Connective(conjunction, left, right):
            symbol = "/\\" if conjunction else "\\/"
            text = f"{proposition(left, conjunction)} {symbol} {proposition(right, conjunction)}"
            return f"({text})" if in_conjunction and not conjunction else text
