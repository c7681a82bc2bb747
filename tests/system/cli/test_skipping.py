"""What a run leaves unchecked is an error or is named, however its files arrive."""

import csv
import io
import json
import subprocess
import xml.etree.ElementTree as ET
import zipfile

import pytest

from support.cli_samples import PASSING, write_files
from support.service import tar_gz

LAUNCH = "// @Launch: global=2 local=2\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 99\n"
NEEDS_TYPE = "real twice(real x) { return 2 * x; }\n"
TEMPLATE = "kernel void copy(global real *a) { a[get_global_id(0)] = 1; }\n"


def clean(name="k"):
    return f"kernel void {name}(global int *a) {{ a[get_global_id(0)] = 1; }}\n"


def racy(name="k"):
    return f"kernel void {name}(global int *a) {{ a[0] = get_global_id(0); }}\n"


def includer(lines):
    return f"{LAUNCH}typedef int real;\n{lines}\n{clean()}"


def fates(report):
    """The statuses of each file that was checked, and the reason for each that was skipped."""
    found = {each["file"]: each["reason"] for each in report.get("skipped_files", [])}
    for result in report["results"]:
        found[result["file"]] = f"{found.get(result['file'], '')} {result['status']}".strip()
    return {name.removeprefix("s/"): fate for name, fate in found.items()}


@pytest.fixture
def everywhere(phasecheck, server, tmp_path):
    """Checks the files as a folder, as a zip, by `submit` and by upload, which must all agree."""

    def run(files, **options):
        files = {f"s/{name}": text for name, text in files.items()}
        write_files(tmp_path, files)
        with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
            for name in files:
                archive.write(tmp_path / name, name)
        words = [f"--{name}={value}" for name, values in options.items() for value in values]
        job = server.run({"s.tgz": tar_gz(files)}, options=json.dumps(options))
        answers = [(job["exit_code"], server.get(f"/v1/jobs/{job['id']}/report"))]
        for source in (["s"], ["s.zip"], ["s", "--server", f"http://{server.address}"]):
            done = phasecheck.run("check", *source, *words, "--format=json", cwd=tmp_path)
            answers.append((done.returncode, json.loads(done.stdout)))
        for _, report in answers:
            for result in report["results"]:
                del result["cached"]
        assert answers[1:] == answers[:1] * 3
        return answers[0]

    return run


def test_a_file_is_skipped_only_if_it_has_nothing_to_check(everywhere):
    cases = {
        "clean.cl": (LAUNCH + clean(), "pass"),
        "helper.cl": ("int one(void) { return 1; }\n", "no_kernel"),
        "macro.cl": ("ENTRY void k(global int *a) { *a = 1; }\n", "error"),
        "disabled.cl": (f"{LAUNCH}#ifdef ON\n{racy()}#endif\n", "error"),
        "disabled.ll": ('; @Launch: global=1\ntarget triple = "spir64"\n', "error"),
        "more.zip": ("PK", "archive"),
    }
    status, report = everywhere({name: text for name, (text, _) in cases.items()})
    assert (status, fates(report)) == (2, {name: fate for name, (_, fate) in cases.items()})
    assert "a macro disables" in report["results"][1]["error"]["message"]


def test_a_pointer_of_git_lfs_is_named_as_one(everywhere, phasecheck, server, tmp_path):
    kinds = ["bc", "cl", "comp", "glsl", "litmus", "ll", "pcbundle", "spv", "spvasm", "zip"]
    names = [f"p.{kind}" for kind in kinds]
    files = dict.fromkeys([*names, "p.h", "p.cat"], POINTER) | {"q.cl": '#include "p.h"\n'}
    results = everywhere(files)[1]["results"]
    assert [result["file"] for result in results] == [f"s/{name}" for name in [*names, "q.cl"]]
    results += phasecheck.document("check", "s/p.zip", "s/p.pcbundle", cwd=tmp_path)["results"]
    results += server.results(server.run({"a.tgz": POINTER.replace("\n", "\r\n")}))
    results += server.results(server.run({"a.litmus": PASSING, "m.cat": POINTER}, model="m.cat"))
    assert all("Git LFS pointer" in result["error"]["message"] for result in results)


def test_a_file_that_an_input_includes_need_not_compile_alone(everywhere):
    files = {
        "direct.cl": NEEDS_TYPE,
        "lib/my template.cl": TEMPLATE,
        "lib/all.h": '#if defined(ON)\r\n#  include "my template.cl"\r\n#endif\r\n',
        "computed.cl": NEEDS_TYPE.replace("twice", "again"),
        "main.cl": includer('#include "direct.cl"\n#include "lib/all.h"\n#include PART'),
    }
    status, report = everywhere(files, define=["ON", 'PART="computed.cl"'])
    parts = dict.fromkeys(["direct.cl", "lib/my template.cl", "computed.cl"], "included")
    assert (status, fates(report)) == (0, parts | {"main.cl": "pass pass"})


def test_only_an_include_that_is_compiled_excuses_a_file(everywhere):
    broken = {
        "commented.cl": NEEDS_TYPE,
        "inactive.cl": NEEDS_TYPE,
        "other/part.cl": NEEDS_TYPE,
        "itself.cl": '#pragma once\n#include "itself.cl"\n' + NEEDS_TYPE,
        "cycle1.cl": '#pragma once\n#include "cycle2.cl"\n' + NEEDS_TYPE,
        "cycle2.cl": '#pragma once\n#include "cycle1.cl"\nreal x;\n',
        "dormant.cl": f"typedef real other;\n#ifdef NEVER\n{racy('dormant')}#endif\n",
        "of_excluded.cl": NEEDS_TYPE,
        "of_header.cl": NEEDS_TYPE,
    }
    lines = '// #include "commented.cl"\n#if 0\n#include "inactive.cl"\n#endif\n'
    files = broken | {
        "main.cl": includer(f'{lines}#include "part.cl"\n#include "dormant.cl"'),
        "part.cl": NEEDS_TYPE,
        "old.cl": includer('#include "of_excluded.cl"'),
        "unused.h": 'typedef int real;\n#include "of_header.cl"\n',
    }
    others = {"main.cl": "pass", "part.cl": "included", "old.cl": "excluded"}
    assert (
        fates(everywhere(files, exclude=["old.cl"])[1]) == dict.fromkeys(broken, "error") | others
    )


def test_an_included_file_with_directives_is_checked_by_itself(everywhere):
    claim = "// @Input: a = zeros(2)\n// @Output: forall (a[0] == 7)\n"
    files = {
        "main.cl": includer('#include "part.cl"\n#include "whole.cl"\n#include "plain.cl"'),
        "part.cl": LAUNCH + TEMPLATE,
        "whole.cl": LAUNCH + claim + clean("whole"),
        "plain.cl": NEEDS_TYPE,
    }
    expected = {"main.cl": "pass pass pass", "part.cl": "error", "whole.cl": "fail"}
    assert fates(everywhere(files)[1]) == expected | {"plain.cl": "included"}
    assert fates(everywhere(files, exclude=["whole.cl"])[1])["main.cl"] == "error"


FOREIGN = [f"a.{kind}" for kind in ("hlsl", "wgsl", "metal", "ocl", "clcpp")]
FOREIGN += ["B.WGSL", ".hidden/a.Slang"]
MIXED = dict.fromkeys(FOREIGN, "") | {
    "compute.glsl": "layout(local_size_x = 8) in;\n",
    "colour.glsl": "void main() { gl_FragDepth = 0; }\n",
    "t.litmus": PASSING,
}


def test_a_kernel_in_another_language_is_an_error_unless_it_is_excluded(everywhere):
    unread = [*FOREIGN, "compute.glsl"]
    status, report = everywhere(MIXED)
    assert (status, fates(report)) == (2, dict.fromkeys(unread, "error") | {"t.litmus": "pass"})
    assert "WGSL" in report["results"][1]["error"]["message"]
    status, report = everywhere(MIXED, exclude=["*.wgsl", "a.*", "compute.glsl", "*.zig"])
    assert (status, fates(report)) == (0, dict.fromkeys(unread, "excluded") | {"t.litmus": "pass"})
    assert report["warnings"] == ["--exclude '*.zig' matches no kernel file or test"]
    status, report = everywhere(MIXED, exclude=["s"])
    assert status == 2 and "nothing was checked" in report["errors"][0]


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("x.cu", "a/x.cu a/b/x.cu x.cu"),
        ("b", "a/b/x.cu"),
        ("a/", "a/x.cu a/b/x.cu"),
        ("a/*.cu", "a/x.cu"),
        ("a/**/*.cu", "a/x.cu a/b/x.cu"),
        ("**/b/**", "a/b/x.cu"),
        ("./x.cu", "x.cu"),
        ("[ab]?/*", "ab/y.cu"),
        ("x", ""),
    ],
)
def test_a_pattern_matches_whole_steps_of_a_path(phasecheck, tmp_path, pattern, excluded):
    write_files(tmp_path, dict.fromkeys(["a/x.cu", "a/b/x.cu", "ab/y.cu", "x.cu"], ""))
    report = phasecheck.document("check", ".", "--exclude", pattern, cwd=tmp_path)
    left_out = {name for name, fate in fates(report).items() if fate == "excluded"}
    assert left_out == {f"./{name}" for name in excluded.split()}


def test_a_project_excludes_and_chooses_over_all_its_sections(phasecheck, server, tmp_path):
    project = "exclude = *.cu\n[a]\nexclude = .\\a\\old\n[b]\n"
    files = {"a/k.cl": LAUNCH + clean("one"), "a/old/k.cl": racy(), "b/k.cu": ""}
    write_files(tmp_path / "p", files | {"b/k.cl": LAUNCH + clean("two")})
    for words in [(), ("--server", f"http://{server.address}")]:
        words += ("--project", "p/phasecheck.ini")
        write_files(tmp_path, {"p/phasecheck.ini": project})
        done = phasecheck.run("check", *words, "--kernel=two", cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        write_files(tmp_path, {"p/phasecheck.ini": f"kernel = two\n{project}kernel = one\n"})
        done = phasecheck.run("check", *words, cwd=tmp_path)
        assert done.returncode == 2 and "'one' matches no kernel in the section p/b" in done.stderr


def test_a_link_that_cannot_be_followed_is_named(phasecheck, tmp_path):
    write_files(tmp_path, {"s/t.litmus": PASSING})
    for name in ("more", "k.cl", ".#t.litmus"):
        (tmp_path / "s" / name).symlink_to("absent")
    subprocess.run(["tar", "-cf", "s.tar", "s"], cwd=tmp_path, check=True)
    for path in ("s", "s.tar"):
        report = phasecheck.document("check", path, cwd=tmp_path)
        assert fates(report) == {"t.litmus": "pass", "more": "link", "k.cl": "error"}


def test_a_kernel_that_no_directive_lists_is_checked(everywhere):
    listed = f"{LAUNCH}// @Kernel: k\n// @Options: -DN=1\n// @Input: a = zeros(2)\n{clean()}"
    files = {
        "always.cl": listed + racy("always"),
        "needs.cl": f"{listed}constant int n = N;\n{racy('needs')}",
        "with.cl": f"{listed}#ifdef N\n{racy('with')}#endif\n",
        "without.cl": f"{listed}#ifndef N\n{racy('without')}#endif\n",
    }
    assert fates(everywhere(files)[1]) == dict.fromkeys(files, "pass fail")
    others = dict.fromkeys(["always.cl", "without.cl"], "other_kernels")
    chosen = everywhere(files, kernel=["needs", "with"])[1]
    assert fates(chosen) == others | {"needs.cl": "fail", "with.cl": "fail"}


def test_each_chosen_kernel_must_exist(everywhere, server):
    files = {"a.cl": LAUNCH + clean("one"), "b.cl": LAUNCH + racy("two"), "t.litmus": PASSING}
    status, report = everywhere(files, kernel=["one", "Pass"])
    assert (status, report["errors"]) == (2, ["--kernel 'Pass' matches no kernel"])
    job = server.run({"s.tgz": tar_gz(files)}, kernel="too")
    assert (job["status"], job["unmatched_kernels"]) == ("error", ["too"])
    assert server.get(f"/v1/jobs/{job['id']}/compare/{job['id']}")["exit_code"] == 2


def test_each_format_names_what_was_left_out(phasecheck, tmp_path):
    write_files(tmp_path, {"s/helper.cl": "", "s/t.litmus": PASSING})

    def report(form, *words):
        words = words or ("check", "s")
        done = phasecheck.run(*words, "--kernel=gone", "--format", form, cwd=tmp_path)
        assert done.returncode == 2 and "error: --kernel 'gone' matches no" in done.stderr
        assert form == "json" or "s/helper.cl: note: skipped: " in done.stdout + done.stderr
        return done.stdout

    for form in ("text", "herd", "dot"):
        report(form)
    report("text", "diff", "s", "--model=rc11,sc")
    [suite] = ET.fromstring(report("junit"))
    assert [[child.tag for child in case] for case in suite] == [[], ["skipped"], ["error"]]
    assert [suite.get(name) for name in ("tests", "skipped", "errors")] == ["3", "1", "1"]
    rows = csv.DictReader(io.StringIO(report("csv")))
    assert [row["status"] for row in rows] == ["pass", "skipped", "error"]
    [run] = json.loads(report("sarif"))["runs"]
    notes = run["invocations"][0]["toolExecutionNotifications"]
    assert run["results"] == [] and [note["level"] for note in notes] == ["error", "note"]


def test_refine_skips_a_pair_only_if_both_sides_may_be_skipped(phasecheck, server, tmp_path):
    stated = "// @Input: a = zeros(2)\n"
    before = {
        "main.cl": stated + includer('#include "part.cl"'),
        "part.cl": NEEDS_TYPE,
        "helper.cl": "",
        "gains.cl": "",
        "breaks.cl": "",
        "k.cu": "",
    }
    after = before | {"gains.cl": racy(), "breaks.cl": NEEDS_TYPE, "only.cu": ""}
    files = {f"old/{name}": text for name, text in before.items()}
    files |= {f"s/{name}": text for name, text in after.items()}
    write_files(tmp_path, files)
    expected = {"main.cl": "pass", "part.cl": "included", "helper.cl": "no_kernel"}
    expected |= {"gains.cl": "error", "breaks.cl": "error"}
    expected |= dict.fromkeys(["old/k.cu", "k.cu", "only.cu"], "excluded")
    for words in [(), ("--server", f"http://{server.address}")]:
        report = phasecheck.document("refine", "old", "s", "--exclude=*.cu", *words, cwd=tmp_path)
        assert fates(report) == expected
    job = server.run({"both.tgz": tar_gz(files)}, before="old", exclude="*.cu")
    assert fates(server.get(f"/v1/jobs/{job['id']}/report")) == expected
    compiled = phasecheck.document("refine", "--optimize=2", "old", cwd=tmp_path)
    assert fates(compiled)["old/part.cl"] == "included"
