"""Stores jobs of every kind with a build, and keeps its database and its answers.

After adding a migration: PYTHONPATH=tests python3 tests/data/releases/make.py build/bin
A second argument is added to the files' names, for a further dump of one schema.
The files of earlier schemas are never made again.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from generators.large_inputs import LARGE_BUFFER, LONG_TESTS
from support.cli_samples import BROKEN, PASSING, RACY, STORE_BUFFERING
from support.service import Lab, Server

HERE = Path(__file__).parent
MODEL = "acyclic po | rf | co as order\n"
KERNEL = '#include "n.h"\n// @Launch: global=2 local=2\nkernel void k(global int *a) { *a = N; }\n'


def fill(server: Server) -> list[str]:
    server.request("POST", "/v1/models", {"name": "stored", "content": MODEL}).expect(201)
    suite = {"é.litmus": PASSING, "b.litmus": RACY, "c.litmus": BROKEN, "d.litmus": STORE_BUFFERING}
    jobs = [
        server.run(suite | {"m.cat": MODEL}, model="rc11,m.cat,stored", label="a=b") for _ in "12"
    ]
    jobs.append(server.run({"k.cl": KERNEL, "n.h": "#define N 1\n"}))
    jobs.append(server.run(LONG_TESTS, model="rc11,sc", label="long=lists"))
    jobs.append(server.run({"k.cl": LARGE_BUFFER}, buffers="true", label="long=buffers"))
    paths = [f"/v1/jobs/{job['id']}{part}" for job in jobs for part in ("", "/results", "/diffs")]
    return [*paths, "/v1/models/stored"]


def main(lab: Lab, suffix: str) -> None:
    server = lab.server("--workers", 0)
    [(version,)] = server.sql("SELECT max(version) FROM schema_migrations")
    server.token = lab.admin("token", "create", "keeper", "--role", "admin")
    lab.admin("key", "create", "workers", "--out", lab.folder / "key")
    worker = lab.worker(server, 1, "--key", lab.folder / "key")
    answers = {path: server.get(path) for path in fill(server)}
    worker.stop()
    unfinished = server.submit({"x.litmus": PASSING, "y.litmus": RACY})
    with server.conninfo() as conninfo:
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--no-privileges", conninfo])
    # Only some releases of psql know these lines.
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)
    then = {"token": server.token, "answers": answers, "unfinished": unfinished}
    for kind, content in [("sql", dump), ("json", json.dumps(then).encode())]:
        with (HERE / f"schema-{version}{suffix}.{kind}.gz").open("xb") as file:
            file.write(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Lab(Path(sys.argv[1]).resolve(), Path(scratch))
        with bench.cleanup:
            main(bench, "".join(sys.argv[2:]))
