"""Short ways to write a litmus test or a model, and to check it."""

from dataclasses import dataclass
from pathlib import Path

from support.checker_cli import Checker, Json
from support.cli_samples import write_files

C_PARAMETERS = "atomic_int* x, atomic_int* y, int* d, int* a"
OPENCL_PARAMETERS = "global atomic_int* x, global atomic_int* y, global int* d"


def load(location: str, order: str = "relaxed", scope: str = "") -> str:
    return f"atomic_load_explicit({location}, {mode(order, scope)})"


def store(location: str, value: object, order: str = "relaxed", scope: str = "") -> str:
    return f"atomic_store_explicit({location}, {value}, {mode(order, scope)});"


def mode(order: str, scope: str) -> str:
    return f"memory_order_{order}" + (f", memory_scope_{scope}" if scope else "")


def c_test(*bodies: str, question: str = "", state: str = "") -> str:
    """The body of thread n is on line 3n + 4, from column 1."""
    threads = (f"P{n}({C_PARAMETERS}) {{\n{body}\n}}\n" for n, body in enumerate(bodies))
    return f"C test\n{{ {state} }}\n{''.join(threads)}{question}\n"


def opencl_test(
    *bodies: str, question: str = "", apart: bool = False, parameters: str = OPENCL_PARAMETERS
) -> str:
    """Laid out as `c_test` is. The threads share a work-group unless they are `apart`."""
    threads = (
        f"P{n}@wg {n if apart else 0}, dev 0 ({parameters}) {{\n{body}\n}}\n"
        for n, body in enumerate(bodies)
    )
    return f"OPENCL test\n{{}}\n{''.join(threads)}{question}\n"


def without_marker(marked: str) -> tuple[str, int, int]:
    """Takes out the `§` that marks a position, and gives its line and column."""
    before = marked[: marked.index("§")].split("\n")
    return marked.replace("§", ""), len(before), len(before[-1]) + 1


def states(result: Json) -> set[tuple[int, ...]]:
    return {tuple(outcome["state"].values()) for outcome in result["outcomes"]}


@dataclass(frozen=True)
class Desk:
    """A folder in which texts are saved and checked."""

    checker: Checker
    folder: Path

    def save(self, name: str, text: str) -> str:
        write_files(self.folder, {name: text})
        return name

    def report(self, *args: object) -> Json:
        return self.checker.report("check", *args, cwd=self.folder)

    def check(self, test: str, *options: object, model: str | None = None) -> Json:
        """The one result of a test, under the text of a model if that is given."""
        if model is not None:
            options += ("--model", self.save("model.cat", model))
        result: Json
        (result,) = self.report(self.save("test.litmus", test), *options)["results"]
        return result
