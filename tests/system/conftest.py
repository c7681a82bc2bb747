"""Servers for the tests of the service."""

import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.service import Lab, Server


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Iterator[Lab]:
    lab = Lab(bin_dir, tmp_path)
    with lab.cleanup:
        yield lab


@pytest.fixture(scope="module")
def server(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """A server with its private cluster and one worker, which a module's tests share."""
    lab = Lab(bin_dir, tmp_path_factory.mktemp("service"))
    with lab.cleanup:
        yield lab.server("--threads", 2)


@pytest.fixture
def database(server: Server) -> Iterator[str]:
    """An empty database for --database, which is quicker to make than a cluster."""
    name = f"test_{uuid.uuid4().hex}"
    server.sql(f"CREATE DATABASE {name}")
    with server.conninfo(name) as conninfo:
        yield conninfo


@pytest.fixture
def admin(lab, database):
    """Runs one of the server's commands on `database`."""
    return lambda *words, **options: lab.admin("--database", database, *words, **options)


@pytest.fixture
def start(lab, database):
    """Starts a server on `database`."""
    return lambda *flags, **options: lab.server("--database", database, *flags, **options)


@pytest.fixture
def check_shader(phasecheck, tmp_path):
    """Checks a shader's text, or with a `target` the binary that glslang makes of it."""

    def one(text, *options, name="s.comp", target=None):
        (tmp_path / name).write_bytes(text.encode())
        if target:
            compiler = ["glslangValidator", "--quiet", "--target-env", target, "-o", "s.spv", name]
            subprocess.run(compiler, cwd=tmp_path, check=True)
            name = "s.spv"
        [result] = phasecheck.report("check", *options, name, cwd=tmp_path)["results"]
        return result

    return one
