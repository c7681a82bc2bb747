"""Servers for the tests of the service."""

import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from service import Lab, Server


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
