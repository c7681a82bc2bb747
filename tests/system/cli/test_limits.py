"""Each limit at its default: just within it, and far past it, with memory and CPU time capped."""

import gzip
import io
import json
import resource
import subprocess
import tarfile
import zipfile

import pytest

from support.cli_samples import PASSING, as_bytes
from support.service import tar_gz

# The sanitizers reserve terabytes of address space.
pytestmark = pytest.mark.release_only

MIB = 1 << 20


@pytest.fixture
def check(bin_dir, tmp_path):
    """Runs a check under resource limits, and gives its exit status and all error messages."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    def run(name, content, *options):
        if content is not None:
            (tmp_path / name).write_bytes(as_bytes(content))
        command = [bin_dir / "phasecheck", "check", "--format=json", "--threads=2", name, *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap)
        results = json.loads(done.stdout)["results"] if done.stdout else []
        return done.returncode, done.stderr + str([result.get("error") for result in results])

    return run


def is_refused(outcome, words):
    return outcome[0] == 2 and words in outcome[1]


def tar_entry(name, size):
    entry = tarfile.TarInfo(name)
    entry.size = size
    return entry.tobuf()


def bomb(mebibytes):
    """A test, and then a file of zeros. Members of a gzip file may simply follow each other."""
    test = tar_entry("a.litmus", 512) + PASSING.ljust(512).encode()
    opening = gzip.compress(test + tar_entry("zeros.bin", mebibytes * MIB))
    return opening + gzip.compress(bytes(MIB)) * (mebibytes + 1)


def many_files(thousands):
    block = gzip.compress(b"".join(tar_entry(f"{n}.txt", 0) for n in range(1000)))
    test = tar_entry("a.litmus", 512) + PASSING.ljust(512).encode()
    return block * thousands + gzip.compress(test + bytes(1024))


def test_the_size_of_a_file(check, tmp_path):
    assert check("a.litmus", PASSING.ljust(16 * MIB))[0] == 0
    assert is_refused(check("a.litmus", PASSING.ljust(16 * MIB + 1)), "max-file-mib")
    with (tmp_path / "huge.litmus").open("wb") as sparse:
        sparse.truncate(1 << 40)
    assert is_refused(check("huge.litmus", None), "max-file-mib")


def test_the_size_of_an_archive_once_unpacked(check):
    assert check("a.tar.gz", bomb(1020))[0] == 0
    assert is_refused(check("a.tar.gz", bomb(20_000)), "max-unpacked-mib")


def test_the_number_of_files(check):
    assert check("a.tar.gz", many_files(999))[0] == 0
    assert is_refused(check("a.tar.gz", many_files(5000)), "max-files")


NESTINGS = {
    "brackets": lambda n: PASSING.replace("(x, 1,", f"(x, {'(' * n}1{')' * n},"),
    "negations": lambda n: PASSING.replace("(x, 1,", f"(x, {'! ' * n}1,"),
    "blocks": lambda n: PASSING.replace("atomic_store", "if (1) " * n + "atomic_store"),
    "condition": lambda n: PASSING.replace("(0:r0=1)", f"{'(' * n}0:r0=1{')' * n}"),
}


@pytest.mark.parametrize("make", NESTINGS.values(), ids=NESTINGS)
def test_nesting_in_a_test(check, make):
    assert check("a.litmus", make(250))[0] == 0
    assert is_refused(check("a.litmus", make(1_000_000)), "nest")


def test_nesting_in_a_model_and_in_a_directive(check, tmp_path):
    def with_model(depth):
        (tmp_path / "m.cat").write_text(f"acyclic {'(' * depth}po{')' * depth}")
        return check("a.litmus", PASSING, "--model=m.cat")

    def with_directive(depth):
        claim = f"// @Output: forall {'(' * depth}a[0] == 1{')' * depth}"
        return check("k.cl", f"{claim}\nkernel void k(global int *a) {{ *a = 1; }}", "--global=1")

    for attempt in (with_model, with_directive):
        assert attempt(250)[0] == 0
        assert is_refused(attempt(1_000_000), "nest")


def test_the_number_of_work_items(check):
    kernel = "kernel void k(global char *a) { a[get_global_id(0)] = 1; }"
    assert check("k.cl", kernel, "--global=16777216", "--local=256")[0] == 0
    assert is_refused(
        check("k.cl", kernel, "--global=65536,65536,65536", "--local=1,1,1"), "max-work-items"
    )


def test_names_that_lead_out_of_an_archive_or_are_no_text(check, tmp_path):
    for name in ("../a.litmus", "/a.litmus", "b/../../a.litmus"):
        assert is_refused(check("a.tar.gz", tar_gz({name: PASSING})), "archive")
    assert check("a.tar.gz", tar_gz({"caf\udce9\n.litmus": PASSING}))[0] == 0
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.litmus#.exe", PASSING)
    assert check("a.zip", packed.getvalue().replace(b"#.exe", b"\0.exe"))[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar.gz", "a.zip"]


@pytest.mark.parametrize("junk", [b"\0", b"\xff\xfe", b"\xed\xa0\x80"])
def test_bytes_that_are_no_text_in_a_source(check, server, junk):
    files = {
        "a.litmus": PASSING.encode().replace(b"C Pass", b"C P" + junk).replace(b"int r0", junk),
        "k.cl": b"#error " + junk + b"\nkernel void k() {}",
        "k.spvasm": b"OpCapability " + junk,
    }
    for name, content in files.items():
        assert is_refused(check(name, content), "'line'")
    assert server.run(files)["summary"]["error"] == len(files)


def test_a_server_refuses_bombs_and_takes_an_upload_just_within_its_limit(server):
    assert "max-unpacked-mib" in server.upload({"a.tar.gz": bomb(20_000)}).problem(413)
    assert "max-files" in server.upload({"a.tar.gz": many_files(5000)}).problem(413)
    declared = {"Content-Length": str(1 << 50), "Content-Type": "application/json"}
    assert "max-upload-mib" in server.request("POST", "/v1/jobs", None, declared).problem(413)
    assert server.request(
        "POST", "/v1/jobs", "[" * 1_000_000, {"Content-Type": "application/json"}
    ).problem(400)
    assert server.run({"a.tar": gzip.decompress(bomb(254))})["status"] == "pass"
