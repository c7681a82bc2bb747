"""`@Allow: same_value` lets stores race only if they are equal."""

import random

import pytest

from support.checker_cli import Json, races
from support.litmus_text import Desk

ALLOW = "// @Allow: same_value d"
INPUT = "// @Input: a = zeros(1), d = zeros(4), out = zeros(4096), n = 7"
ENGINES = ["explore", "enumerate"]


def kernel(body: str, name: str = "k") -> str:
    return (
        f"kernel void {name}(global atomic_int *a, global int *d, global int *out, int n) {{\n"
        f"  int id = get_global_id(0), last = get_global_size(0) - 1;\n{body}\n}}\n"
    )


def results(desk: Desk, *args: object) -> list[Json]:
    found: list[Json] = desk.checker.document("check", *args, cwd=desk.folder)["results"]
    return found


def check(desk: Desk, launch: str, body: str, *options: object, head: str = ALLOW) -> Json:
    stated = f"// @Launch: {launch}\n{INPUT}\n" if launch else ""
    file = desk.save("k.cl", f"{stated}{head}\n{kernel(body)}")
    (result,) = results(desk, file, *options)
    assert result["status"] != "error", result["error"]
    return result


def allowed(result: Json) -> set[bool]:
    return {race.get("allowed", False) for race in races(result)}


UNEQUAL = [
    "d[0] = id == last ? 2 : 1;",
    "d[0] = 1; if (id == last) out[0] = d[0];",
    # In these, an equal store comes between the two that race, in the order of the items.
    "if (id == 0) out[0] = d[0]; d[0] = 1;",
    "if (id == 0) d[0] = 2; d[0] = 1;",
    "d[0] = 1; if (id == last) d[0] = 2;",
    "for (int i = id == 0 ? 5 : 1; i > 0; i--) d[0] = i;",
    "if (id == last) *(global char *)d = 0; else d[0] = 0;",
    "if (id == last) atomic_xchg(d, 1); else d[0] = 1;",
]


@pytest.mark.parametrize("engine", ENGINES)
def test_equal_stores_pass(desk: Desk, engine: str) -> None:
    result = check(desk, "global=3 local=3", "d[0] = n;", "--engine", engine)
    assert (result["status"], allowed(result), result["warnings"]) == ("pass", {True}, [])


def test_equal_stores_pass_in_a_large_launch(desk: Desk) -> None:
    body = "if (id % 2) d[0] = 1; else d[0] = n - 6;"
    head = f"{ALLOW}\n// @Output: forall (d[0] == 1)"
    result = check(desk, "global=65536 local=256", body, "--no-batches", head=head)
    assert (result["status"], len(races(result))) == ("pass", 3)


@pytest.mark.parametrize("body", UNEQUAL)
@pytest.mark.parametrize(
    ("launch", "engine"),
    [
        ("global=3 local=3", "explore"),
        ("global=3 local=3", "enumerate"),
        ("global=4096 local=64", "explore"),
    ],
)
def test_any_other_race_fails(desk: Desk, launch: str, engine: str, body: str) -> None:
    result = check(desk, launch, body, "--engine", engine)
    assert (result["status"], allowed(result)) == ("fail", {False, True})
    failing = next(race for race in races(result) if not race.get("allowed"))
    assert "`same_value` allows only" in failing["why"]


def test_it_covers_only_its_own_variable(desk: Desk) -> None:
    result = check(desk, "global=2 local=2", "out[0] = 1;")
    assert (result["status"], allowed(result)) == ("fail", {False})
    assert "`@Allow: same_value out`" in races(result)[0]["fix"]
    assert "no race of equal stores was found on d" in result["warnings"][0]["message"]


def test_the_option_takes_the_same_text(desk: Desk) -> None:
    options = ("--allow", "same_value d, data_race out")
    result = check(desk, "global=2 local=2", "d[0] = 1; out[0] = id;", *options, head="")
    assert (result["status"], len(races(result))) == ("pass", 2)


@pytest.mark.parametrize("body", ["d[0] = 1;", "d[0] = n;", "d[id / 4] = id / 4 + n;"])
def test_stores_are_proved_equal_for_any_launch(desk: Desk, body: str) -> None:
    assert check(desk, "", body)["status"] == "pass"


@pytest.mark.parametrize(
    "body",
    [
        "d[0] = id == 100;",
        "d[0] = get_group_id(0);",
        "for (int i = 0; i < n; i++) d[0] = i;",
        "d[0] = 1; out[id] = d[0];",
    ],
)
def test_the_prover_finds_stores_that_differ(desk: Desk, body: str) -> None:
    head = f"{ALLOW}\n// @Launch: global=128 local=64" if "group" in body else ALLOW
    assert check(desk, "", body, head=head)["status"] != "pass"


@pytest.mark.parametrize("engine", ENGINES)
def test_stores_that_are_equal_only_for_a_guess_do_not_pass(desk: Desk, engine: str) -> None:
    head = f"{ALLOW}\n// @Launch: global=2 local=2\n// @Input: d = zeros(1)"
    result = check(desk, "", "d[0] = id * (n == 123456);", "--engine", engine, head=head)
    assert result["status"] != "pass"


def random_body(rng: random.Random) -> str:
    at = "memory_scope_device"
    lines = []
    for _ in range(rng.randint(2, 4)):
        who = f"if (id {rng.choice(['==', '==', '!='])} {rng.randrange(3)})"
        lines.append(
            rng.choice(
                [f"{who} d[0] = 1;"] * 4
                + [
                    f"{who} d[0] = 2;",
                    f"{who} out[id] = d[0];",
                    "barrier(CLK_GLOBAL_MEM_FENCE);",
                    f"{who} atomic_store_explicit(a, 1, memory_order_release, {at});",
                    f"{who} if (!atomic_load_explicit(a, memory_order_acquire, {at})) d[1] = 1;"
                    f" else d[0] = {rng.randint(1, 2)};",
                ]
            )
        )
    return "\n".join(lines)


def test_the_searches_agree_on_random_kernels(desk: Desk) -> None:
    rng = random.Random(1)
    kernels = "".join(
        f"// @Kernel: k{i}\n// @Launch: global=3 local={rng.choice([1, 3, 3])}\n"
        + kernel(random_body(rng), f"k{i}")
        for i in range(120)
    )
    file = desk.save("k.cl", f"{INPUT}\n{ALLOW}\n{kernels}")
    general = results(desk, file, "--engine", "enumerate")

    def answer(result: Json) -> object:
        return result["status"], {
            (race.get("allowed", False), frozenset(at["line"] for at in race["accesses"]))
            for race in races(result)
        }

    assert {"pass", "fail"} == {result["status"] for result in general}
    for options in ([], ["--no-batches"]):
        for ours, theirs in zip(results(desk, file, *options), general, strict=True):
            assert answer(ours) == answer(theirs), ours["name"]
