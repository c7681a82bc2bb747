"""The PTX and Vulkan dialects and their models, on tests whose answers their definitions give."""

import pytest

from support.checker_cli import finding_kinds

STALE = "exists (P1:r0 == 1 /\\ P1:r1 == 0)"


def table(dialect, first, second, *, together=False, state="", question=STALE):
    group = 0 if together else 1
    heads = {
        "PTX": f"P0@cta 0, gpu 0 | P1@cta {group}, gpu 0",
        "Vulkan": f"P0@sg 0, wg 0, qf 0 | P1@sg 1, wg {group}, qf 0",
    }
    rows = [f"{cell} | ;" for cell in first] + [f" | {cell} ;" for cell in second]
    return "\n".join([f"{dialect} t", f"{{ {state} }}", f"{heads[dialect]} ;", *rows, question, ""])


@pytest.fixture
def check(phasecheck, tmp_path):
    def one(text, *options):
        (tmp_path / "t.litmus").write_bytes(text.encode())
        [result] = phasecheck.report("check", *options, "t.litmus", cwd=tmp_path)["results"]
        return result

    return one


@pytest.mark.parametrize("model", ["ptx-6.0", "ptx-7.5"])
@pytest.mark.parametrize(
    ("scope", "together", "is_stale"),
    [("gpu", False, False), ("cta", False, True), ("cta", True, False)],
)
def test_ptx_synchronises_within_its_scope(check, model, scope, together, is_stale):
    writer = ["st.weak x, 1", f"st.release.{scope} y, 1"]
    reader = [f"ld.acquire.{scope} r0, y", "ld.weak r1, x"]
    result = check(table("PTX", writer, reader, together=together), "--model", model)
    assert result["condition"]["holds"] is is_stale


@pytest.mark.parametrize(("fence", "is_weak"), [("sc", False), ("acq_rel", True)])
def test_only_sc_fences_forbid_store_buffering(check, fence, is_weak):
    sides = [
        [f"st.relaxed.gpu {own}, 1", f"fence.{fence}.gpu", f"ld.relaxed.gpu r0, {other}"]
        for own, other in ("xy", "yx")
    ]
    result = check(table("PTX", *sides, question="exists (P0:r0 == 0 /\\ P1:r0 == 0)"))
    assert (result["model"], result["condition"]["holds"]) == ("ptx-7.5", is_weak)


@pytest.mark.parametrize(("between", "is_stale"), [([], True), (["fence.proxy.alias"], False)])
def test_an_alias_needs_its_proxy_fence(check, between, is_stale):
    thread = ["st.weak x, 1", *between, "ld.weak r0, y"]
    text = table(
        "PTX", thread, [], state="x=0; y @ generic aliases x;", question="exists (P0:r0 == 0)"
    )
    assert check(text)["condition"]["holds"] is is_stale


@pytest.mark.parametrize(
    ("store", "load", "semantics", "cause"),
    [
        ("av.dv", "vis.dv", "semsc0", None),
        ("nonpriv", "nonpriv", "semsc0", "not_available"),
        ("av.dv", "vis.dv", "semsc1", "no_synchronisation"),
    ],
)
def test_vulkan_needs_availability_and_the_storage_class(check, store, load, semantics, cause):
    writer = [f"st.{store}.sc0 x, 1", f"st.atom.rel.dv.sc0.{semantics} y, 1"]
    reader = ["L:", f"ld.atom.acq.dv.sc0.{semantics} r0, y", "beq r0, 0, L", f"ld.{load}.sc0 r1, x"]
    result = check(table("Vulkan", writer, reader), "--bound", 2)
    assert [finding["cause"] for finding in result["findings"]] == ([cause] if cause else [])
    assert result["complete"]


@pytest.mark.parametrize(("together", "kinds"), [(True, set()), (False, {"data_race"})])
def test_a_control_barrier_joins_only_its_work_group(check, together, kinds):
    barrier = "cbar.acq_rel.wg.semsc0 0"
    sides = ["st.av.wg.sc0 x, 1", barrier], [barrier, "ld.vis.wg.sc0 r1, x"]
    assert finding_kinds(check(table("Vulkan", *sides, together=together))) == kinds


def test_a_file_as_windows_saves_it(check):
    text = table("PTX", ["st.weak x, 1"], ["ld.weak r0, x"], question="exists (P1:r0 == 1)")
    saved = "\ufeff// café\r\n" + text.replace("\n", "\r\n\r\n").replace(" ", "\t")
    assert check(saved)["outcomes"] == check(text)["outcomes"] != []


@pytest.mark.parametrize(
    ("dialect", "cell", "words"),
    [
        ("PTX", "ld.release.gpu r0, x", "cannot have the qualifier `release`"),
        ("PTX", "st.relaxed x, 1", "both an order and a scope"),
        ("PTX", "goto NOWHERE", "no label `NOWHERE`"),
        ("PTX", "shfl r0, x", "`shfl` is not supported"),
        ("Vulkan", "st.av.dv x, 1", "a storage class"),
        ("Vulkan", "st.atom.rel.dv.sc0 x, 1", "`semsc`"),
    ],
)
def test_mistakes_are_named_at_their_line(check, dialect, cell, words):
    error = check(table(dialect, [cell], []))["error"]
    assert words in error["message"]
    assert error["line"] == 4


def test_a_model_refuses_another_dialect(check):
    error = check(table("PTX", ["st.weak x, 1"], []), "--model", "vulkan")["error"]
    assert "translate --to vulkan" in error["message"]


def test_a_result_needs_only_what_is_listed_as_supported(check, phasecheck):
    result = check(table("Vulkan", ["st.atom.rel.qf.sc0.semsc0 x, 1"], []))
    assert result["capabilities"] == ["dialect:Vulkan", "order:release", "scope:queue_family"]
    supported = phasecheck.document("models")["capabilities"]
    for kind, name in (need.split(":") for need in result["capabilities"]):
        assert name in supported[f"{kind}s"]
