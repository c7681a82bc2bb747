"""Starting and stopping: flags, ports, the private cluster and the schema."""

import hashlib
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.cli_samples import PASSING
from support.paths import ROOT
from support.service import Lab, children, eventually, is_alive

# Databases in use were made by these files. A change to the schema is a new file.
RELEASED_MIGRATIONS = {
    "0001_jobs.sql": "d8ef5a043e9769ef758a152a653beadd3fc64a54d20b11e780503ce88d479a65",
    "0002_access.sql": "05b0932227eab79ba954c0b4dc475cfced2bec7bc8379c327957b36191d333a5",
    "0003_axioms.sql": "b2cff6eaf82b70f144113ef52a554f4491b0d601d167c9693c61ce2c8b508494",
    "0004_abilities.sql": "54129067d3e8da617c10473ececcc885a17283d18ca1da800917a6ba96818519",
    "0005_teams.sql": "e2470176f3d2035e62cea55b31cd96d7609f9ff4c8ea0c93705abf5cc992edda",
    "0006_long_results.sql": "cf9f7291cfe4a849325166952855ce771a1590eb742b09ba09d7d5a0f2f3071d",
    "0007_unmet_needs.sql": "090dd92ea5526784600a8b0f3436f3105a1e033dbc00cfb73497df27f76bf24a",
}


def test_released_migrations_are_unchanged_and_numbered_in_order():
    paths = sorted((ROOT / "sql").iterdir())
    assert [int(path.name[:4]) for path in paths] == list(range(1, len(paths) + 1))
    hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
    assert hashes == RELEASED_MIGRATIONS


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--listen", ":0"], "in numbers"),
        (["--tls-cert", "a.pem"], "go together"),
        (["--base-path", "/a/"], "no slash"),
        (["--role", "admin"], "is for `token create`"),
        (["token", "create"], "whole command"),
        (["key", "create", "a"], "--out"),
        (["--broker", "127.0.0.1:0"], "tcp://"),
        (["--listen", "127.0.0.1:65536"], "HOST:PORT"),
        (["--workers", "-1"], "workers must be"),
        (["--max-file-mib", "129"], "at most 128"),
        (["--lease"], "needs a value"),
        (["--colour", "red"], "no option --colour"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_made(lab, flags, words):
    status, log = lab.refusal(*flags)
    assert status == 2 and words in log
    assert not (lab.folder / "data").exists()


@pytest.mark.parametrize("flags", [[], ["--server", "x"], ["--server=tcp://a:1", "--threads=0"]])
def test_a_worker_refuses_bad_flags(bin_dir, flags):
    done = subprocess.run([bin_dir / "phasecheck-worker", *flags], capture_output=True, text=True)
    assert done.returncode == 2 and "must be" in done.stderr


def test_a_taken_port_or_folder_and_a_missing_database_are_explained(lab, server):
    for flags, data, words in [
        (["--listen", server.address], None, "Address already in use"),
        (["--broker", server.broker], None, "Address already in use"),
        ([], server.data, "another server is using"),
        (["--database", f"host={lab.folder}"], None, "database:"),
        (["--postgres-bin", lab.folder], None, "cannot run"),
    ]:
        status, log = lab.refusal(*flags, data=data)
        assert status == 1 and words in log
    assert server.get("/readyz")


def test_a_newer_schema_is_refused(lab, server, database):
    lab.server("--database", database, "--workers", 0).stop()
    name = database.rpartition("=")[2]
    server.sql("INSERT INTO schema_migrations VALUES (9999, 'future')", database=name)
    status, log = lab.refusal("--database", database)
    assert status == 1 and "newer than this server" in log


def check_life_cycle(lab, data, **options):
    """Kills a server while it makes its cluster and then while it runs, and stops a third."""
    unborn = lab.launch(data=data, **options)
    eventually(lambda: list(data.glob("postgres*/PG_VERSION")))
    unborn.kill()

    killed = lab.server("--workers", 2, data=data, **options)
    job = killed.run({"a.litmus": PASSING})
    orphans = children(killed.pid)
    assert len(orphans) == 3
    killed.kill()

    server = lab.server("--listen", killed.address, data=data, **options)
    assert server.job(job["id"]) == job
    assert server.run({"b.litmus": PASSING})["status"] == "pass"
    eventually(lambda: not any(map(is_alive, orphans)))
    dependents = children(server.pid)
    server.stop()
    assert not any(map(is_alive, dependents))
    assert not (data / "postgres/postmaster.pid").exists()


def test_the_cluster_lives_under_a_long_odd_and_private_path(lab):
    lab.folder.chmod(0o700)
    check_life_cycle(lab, lab.folder / ("long " * 40) / 'it\'s "$odd", é\\' / "data")


@pytest.mark.release_only
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_the_cluster_runs_as_an_ordinary_user(bin_dir):
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.chown(home, nobody.pw_uid, nobody.pw_gid)
        for program in ("phasecheck-server", "phasecheck-worker"):
            shutil.copy(bin_dir / program, home)
        lab = Lab(home, home)
        with lab.cleanup:
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            check_life_cycle(lab, home / "data", cwd=home, **account)
