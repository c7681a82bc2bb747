"""Which files a run checks, what it calls them, and in what order."""

import gzip
import io
import os
import random
import tarfile
import zipfile
from pathlib import Path

import pytest

from generators.large_inputs import zip_of
from support.checker_cli import Checker, Json
from support.cli_samples import PASSING, write_files


def statuses(report: Json) -> list[tuple[str, str]]:
    return [(result["file"], result["status"]) for result in report["results"]]


def passes(*names: str) -> list[tuple[str, str]]:
    return [(name, "pass") for name in names]


@pytest.mark.parametrize("path", ["s", "s/", "s.zip", "s.tar", "s.tgz", "s.TAR.GZ"])
def test_a_folder_and_its_archives_give_the_same_inputs(
    phasecheck: Checker, tmp_path: Path, path: str
) -> None:
    tests = ["s/B.LITMUS", "s/a-b.litmus", "s/a.litmus", "s/a/z.litmus", "s/a0.litmus"]
    tests.append("s/é t.litmus")
    others = ["s/README", "s/._a.litmus", "s/m.cat", "s/inner.zip"]
    write_files(tmp_path, dict.fromkeys(tests + others, PASSING))
    with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in reversed(tests + others):
            archive.write(tmp_path / name, name)
    for name, mode in [("s.tar", "w"), ("s.tgz", "w:gz"), ("s.TAR.GZ", "w:gz")]:
        with tarfile.open(tmp_path / name, mode) as archive:
            archive.add(tmp_path / "s", "./s")
    report = phasecheck.report("check", path, cwd=tmp_path)
    assert statuses(report) == passes(*tests)
    assert report["skipped"] == len(others)


def tar_of_one_test() -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        content = (PASSING + "\n// as it was packed\n").encode()
        entry = tarfile.TarInfo("a.litmus")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def test_gzip_is_verified_by_its_checksum(phasecheck: Checker, tmp_path: Path) -> None:
    tar = tar_of_one_test()
    stored = gzip.compress(tar, compresslevel=0)
    (tmp_path / "altered.tgz").write_bytes(stored.replace(b"was packed", b"is damaged"))
    (tmp_path / "cut.tgz").write_bytes(gzip.compress(tar + bytes(1 << 20))[:-3])
    (tmp_path / "joined.tgz").write_bytes(
        gzip.compress(tar[:600]) + gzip.compress(tar[600:]) + bytes(512)
    )
    report = phasecheck.report("check", "altered.tgz", "cut.tgz", "joined.tgz", cwd=tmp_path)
    assert statuses(report) == [("altered.tgz", "error"), ("cut.tgz", "error"), *passes("a.litmus")]
    assert "gzip's check" in report["results"][0]["error"]["message"]


def test_what_follows_a_tar_file_counts_as_unpacked(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "s.tgz").write_bytes(gzip.compress(tar_of_one_test() + bytes(3 << 20)))
    done = phasecheck.run("check", tmp_path / "s.tgz", "--max-unpacked-mib", 1)
    assert done.returncode == 2
    assert "max-unpacked-mib" in done.stderr


def test_a_zip_from_windows(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "w.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("suite\\", "")
        archive.writestr("suite\\a.litmus", PASSING)
        archive.writestr("suite\\caf_.litmus", PASSING)
    path.write_bytes(path.read_bytes().replace(b"caf_", "café".encode("cp437")))
    report = phasecheck.report("check", path)
    assert statuses(report) == passes("suite/a.litmus", "suite/caf?.litmus")
    assert report["skipped"] == 0


def test_a_zip_entry_that_understates_its_size_is_not_read_past_the_limit(
    phasecheck: Checker, tmp_path: Path
) -> None:
    path, size = tmp_path / "z.zip", 3 << 20
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.litmus", " " * size)
    path.write_bytes(path.read_bytes().replace(size.to_bytes(4, "little"), b"\x0a\0\0\0"))
    (result,) = phasecheck.report("check", path, "--max-file-mib", 1)["results"]
    assert "max-file-mib" in result["error"]["message"]


def test_an_altered_zip_is_an_error(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "z.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.litmus", PASSING)
    path.write_bytes(path.read_bytes().replace(b"0:r0=1", b"0:r0=2"))
    assert statuses(phasecheck.report("check", path)) == [(str(path), "error")]


def test_links_and_special_files_in_a_folder(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"s/a.litmus": PASSING, "elsewhere/b.litmus": PASSING})
    (tmp_path / "s/loop").symlink_to(".")
    (tmp_path / "s/more").symlink_to("../elsewhere")
    (tmp_path / "s/gone.litmus").symlink_to("nowhere")
    (tmp_path / "s/.#a.litmus").symlink_to("editor@host.1")
    os.mkfifo(tmp_path / "s/pipe.litmus")
    assert statuses(phasecheck.report("check", "s", cwd=tmp_path)) == [
        ("s/a.litmus", "pass"),
        ("s/gone.litmus", "error"),
        ("s/more/b.litmus", "pass"),
        ("s/pipe.litmus", "error"),
    ]


@pytest.mark.parametrize("argument", ["s/@all", "@s/list"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lists(phasecheck: Checker, tmp_path: Path, argument: str, newline: str) -> None:
    lines = ["\ufeff# a comment", "b.litmus  ", "", "sub/@more", f"{tmp_path}/c d.litmus"]
    text = newline.join(lines)
    write_files(tmp_path, {"s/@all": text, "s/list": text, "s/sub/@more": "a.litmus\n"})
    write_files(tmp_path, dict.fromkeys(["s/b.litmus", "s/sub/a.litmus", "c d.litmus"], PASSING))
    report = phasecheck.report("check", argument, cwd=tmp_path)
    assert statuses(report) == passes("s/b.litmus", "s/sub/a.litmus", f"{tmp_path}/c d.litmus")


def test_a_list_may_repeat_but_not_include_itself(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"@a": "@b\n@b\n@c\n", "@b": "t.litmus", "@c": "@a", "t.litmus": PASSING})
    report = phasecheck.report("check", "@a", cwd=tmp_path)
    assert statuses(report) == [*passes("t.litmus", "t.litmus"), ("@a", "error")]
    assert "includes itself" in report["results"][2]["error"]["message"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("missing.litmus", None, "No such file"),
        ("@missing", None, "No such file"),
        ("missing.cat", None, "No such file"),
        ("@wide", "t.litmus\n".encode("utf-16"), "UTF-8"),
        ("notes.txt", PASSING, ".litmus"),
        ("broken.zip", "PK", "cannot unpack"),
        ("big.litmus", PASSING + " " * (1 << 20), "max-file-mib"),
        ("kernel.cl", "int helper() { return 1; }", "no kernel"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_bad_file_is_one_error_among_the_results(
    phasecheck: Checker, tmp_path: Path, name: str, content: str | bytes | None, words: str
) -> None:
    write_files(tmp_path, {"t.litmus": PASSING} | ({name: content} if content else {}))
    report = phasecheck.report("check", name, "t.litmus", "--max-file-mib=1", cwd=tmp_path)
    assert statuses(report) == [(name, "error"), ("t.litmus", "pass")]
    assert words in report["results"][0]["error"]["message"]


def test_finding_no_input_is_an_error(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"README": "", "@empty": "# nothing\n", "m.cat": ""})
    for path in [".", "@empty", "m.cat"]:
        done = phasecheck.run("check", path, cwd=tmp_path)
        assert (done.returncode, done.stdout) == (2, "")
        assert "no input file" in done.stderr


def test_too_many_files_refuse_the_run(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {f"{n}.litmus": PASSING for n in range(3)})
    assert phasecheck.run("check", tmp_path, "--max-files", 3).returncode == 0
    done = phasecheck.run("check", tmp_path, "--max-files", 2)
    assert (done.returncode, done.stdout) == (2, "")
    assert "max-files" in done.stderr


def test_a_model_and_its_includes_come_from_disk_and_then_from_an_archive(
    phasecheck: Checker, tmp_path: Path
) -> None:
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        archive.writestr("t.litmus", PASSING)
        archive.writestr("m/mine.cat", '"mine"\ninclude "rules.cat"\n')
        archive.writestr("m/rules.cat", "acyclic po | rf as Order\n")
    command = ("check", "s.zip", "--model", "m/mine.cat")
    assert phasecheck.report(*command, cwd=tmp_path)["results"][0]["executions"] == 2
    write_files(tmp_path, {"m/rules.cat": "empty [W \\ IW]; rf as Stale\n"})
    assert phasecheck.report(*command, cwd=tmp_path)["results"][0]["executions"] == 1


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("count", [16_384, 16_385, 32_768, 66_000])
def test_a_zip_whose_directory_is_read_in_slices_gives_every_entry_or_an_error(
    phasecheck: Checker, tmp_path: Path, count: int
) -> None:
    """A slice has 16,384 records, and past 65,535 the zip has 64-bit end records."""
    names = [f"{n:05}.{'txt' if n % 1000 else 'litmus'}" for n in range(count - 1)]
    files = [(name, PASSING if name.endswith("litmus") else "") for name in names]
    files.append((names[0], "a later entry of the same name"))
    packed = zip_of(files, lambda records: random.Random(1).sample(records, count))
    expected = passes(*names[::1000])
    expected.insert(1, (names[0], "error"))

    def check(name: str, content: bytes) -> Json:
        (tmp_path / name).write_bytes(content)
        return phasecheck.report("check", name, cwd=tmp_path)

    for prefix in b"", b"#!/bin/sh\n":
        if count <= 65_535 or not prefix:
            report = check("a.zip", prefix + packed)
            assert statuses(report) == expected
            assert report["skipped"] == count - len(expected)
    last = packed.rindex(b"PK\1\2")
    for at in last, last + 29:  # its signature, and the length of its name
        damaged = packed[:at] + b"\xff" + packed[at + 1 :]
        assert statuses(check("a.zip", damaged)) == [("a.zip", "error")]
    outer = io.BytesIO()
    with tarfile.open(fileobj=outer, mode="w") as archive:
        for name, content in ("a.litmus", PASSING.encode()), ("inner.zip", packed):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert statuses(check("a.tar", outer.getvalue())) == passes("a.litmus")
