"""Real servers and workers for the tests. Each is checked for sanitizer reports when it ends."""

import contextlib
import copy
import http.client
import io
import json
import os
import re
import signal
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import psycopg2

from support.checker_cli import SANITIZER_REPORT, Json
from support.cli_samples import as_bytes

# Only there to end a hang.
HANG_SECONDS = 180

READY_LINE = re.compile(r"listening on https?://(\S+), and for workers on (\S+)\n")

# libzmq hands its buffers between threads with atomics, which TSan cannot see in Debian's build.
# Where it deciphers one, the stack can end in libsodium. Nothing else here uses a secret box.
TSAN_SUPPRESSIONS = "race:libzmq.so\nrace:crypto_secretbox_\n"

Files = Mapping[str, str | bytes]
T = TypeVar("T")


def eventually(probe: Callable[[], T | None]) -> T:
    """Polls until `probe` gives something true, and returns that."""
    deadline = time.monotonic() + HANG_SECONDS
    while not (value := probe()):
        assert time.monotonic() < deadline, "what the test waited for never happened"
        time.sleep(0.01)
    return value


def tar_gz(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return packed.getvalue()


FORM_TYPE = {"Content-Type": "multipart/form-data; boundary=partition"}


def form(files: Files, fields: Mapping[str, object]) -> bytes:
    parts = [(f'name="file"; filename="{name}"', as_bytes(text)) for name, text in files.items()]
    parts += [(f'name="{name}"', str(value).encode()) for name, value in fields.items()]
    pieces = [
        f"--partition\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + data + b"\r\n"
        for names, data in parts
    ]
    return b"".join(pieces) + b"--partition--\r\n"


def children(pid: int) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        fields = status_fields(int(path.name))
        if fields and int(fields[1]) == pid and fields[0] != "Z":
            found.append(int(path.name))
    return found


def task_children(worker: int) -> list[int]:
    """A worker's children that run tasks, without the compilers that it runs for a version."""
    found = []
    for pid in children(worker):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"phasecheck-task\0"):
                found.append(pid)
    return found


def status_fields(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_alive(pid: int) -> bool:
    return status_fields(pid)[:1] not in ([], ["Z"])


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    json: Any

    def expect(self, status: int) -> Any:
        assert self.status == status, self.json
        return self.json

    def problem(self, status: int) -> str:
        """Asserts that this is a problem document with this status, and returns its detail."""
        assert self.expect(status)["status"] == status
        assert self.headers["Content-Type"] == "application/problem+json"
        assert self.json["type"].startswith("urn:phasecheck:") and self.json["title"]
        return str(self.json["detail"])


class Daemon:
    def __init__(self, command: Iterable[object], log: Path, **options: Any) -> None:
        self.log_path = log
        suppressions = log.with_suffix(".supp")
        suppressions.write_text(TSAN_SUPPRESSIONS)
        tsan_options = f"{os.environ.get('TSAN_OPTIONS', '')} suppressions='{suppressions}'"
        # Looking for devices is slow, and starts a child that is no task.
        usual = {"TSAN_OPTIONS": tsan_options, "PHASECHECK_DEVICES": "none"}
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | usual | options.pop("env", {}),
                **options,
            )
        self.pid = self.process.pid

    def log(self) -> str:
        return self.log_path.read_text()

    def memory_mib(self, field: str = "VmRSS") -> float:
        [kib] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(kib) / 1024

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            try:
                assert self.process.wait(HANG_SECONDS) == 0, self.log()
            finally:
                self.kill()
        assert not SANITIZER_REPORT.search(self.log()), self.log()


class Server(Daemon):
    address: str
    broker: str
    data: Path
    token: str | None = None

    def await_ready(self) -> None:
        def ready_line() -> re.Match[str] | None:
            assert self.process.poll() is None, self.log()
            return READY_LINE.search(self.log())

        self.address, self.broker = eventually(ready_line).groups()

    def request(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        if isinstance(body, dict):
            body = json.dumps(body)
            headers = {"Content-Type": "application/json", **(headers or {})}
        if self.token:
            headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        connection = http.client.HTTPConnection(self.address, timeout=2 * HANG_SECONDS)
        with contextlib.closing(connection):
            connection.request(method, path, body, dict(headers or {}))
            answer = connection.getresponse()
            text = answer.read()
        is_json = text and answer.headers["Content-Type"].endswith(("/json", "+json"))
        return Response(
            answer.status, answer.headers, json.loads(text) if is_json else text.decode() or None
        )

    def using(self, token: str | None) -> "Server":
        twin = copy.copy(self)
        twin.token = token
        return twin

    def get(self, path: str, **query: object) -> Any:
        return self.request("GET", f"{path}?{urlencode(query)}" if query else path).expect(200)

    def upload(self, files: Files, **fields: object) -> Response:
        named = {name.replace("_", "-"): value for name, value in fields.items()}
        return self.request("POST", "/v1/jobs", form(files, named), FORM_TYPE)

    def submit(self, files: Files, **fields: object) -> str:
        return str(self.upload(files, **fields).expect(202)["id"])

    def job(self, job_id: str) -> Json:
        return dict(self.get(f"/v1/jobs/{job_id}"))

    def wait(self, job_id: str) -> Json:
        job: Json = self.get(f"/v1/jobs/{job_id}", wait=HANG_SECONDS)
        assert job["state"] in ("done", "cancelled"), self.log()
        return job

    def run(self, files: Files, **fields: object) -> Json:
        return self.wait(self.submit(files, **fields))

    def pages(self, path: str, key: str, **query: object) -> list[Json]:
        page = self.get(path, **query)
        found: list[Json] = page[key]
        while page["next"] is not None:
            page = self.get(path, **query, after=page["next"])
            found += page[key]
        return found

    def results(self, job: Json, **query: object) -> list[Json]:
        return self.pages(f"/v1/jobs/{job['id']}/results", "results", **query)

    def diffs(self, job: Json, **query: object) -> list[Json]:
        return self.pages(f"/v1/jobs/{job['id']}/diffs", "diffs", **query)

    def report(self, job: Json) -> Json:
        """A job in the shape of `phasecheck check --format json`."""
        files = self.pages(f"/v1/jobs/{job['id']}/files", "files", limit=1000)
        skipped = [{"file": f["file"], "reason": f["skipped"]} for f in files if "skipped" in f]
        return ({"skipped_files": skipped} if skipped else {}) | {
            "results": self.results(job, limit=1000),
            "diffs": self.diffs(job, limit=1000),
            "summary": job["summary"],
            "skipped": job["skipped"],
        }

    @contextlib.contextmanager
    def conninfo(self, database: str = "phasecheck") -> Iterator[str]:
        """Reaches the private cluster through a descriptor, since its path may be too long."""
        folder = os.open(self.data / "postgres", os.O_RDONLY)
        host = f"/proc/{os.getpid()}/fd/{folder}"
        try:
            yield f"host={host} port=5432 user=phasecheck dbname={database}"
        finally:
            os.close(folder)

    def sql(self, query: str, *values: object, database: str = "phasecheck") -> list[Any]:
        with self.conninfo(database) as conninfo:
            connection = psycopg2.connect(conninfo)
        with contextlib.closing(connection):
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(query, values or None)
            return list(cursor.fetchall()) if cursor.description is not None else []

    def postmaster(self) -> int:
        return int((self.data / "postgres/postmaster.pid").read_text().split()[0])


class Lab:
    """Starts daemons, and stops them all at the end."""

    def __init__(self, bin_dir: Path, folder: Path) -> None:
        self.bin_dir = bin_dir
        self.folder = folder
        self.cleanup = contextlib.ExitStack()
        self.started = 0

    def next_log(self) -> Path:
        self.started += 1
        return self.folder / f"daemon-{self.started}.log"

    def launch(self, *flags: object, data: Path | None = None, **options: Any) -> Server:
        data = data or self.folder / "data"
        program = self.bin_dir / "phasecheck-server"
        command = [program, "--data", data, "--listen", "127.0.0.1:0", "--drain", 1, *flags]
        server = Server(command, self.next_log(), **options)
        server.data = data
        self.cleanup.callback(server.stop)
        return server

    def server(self, *flags: object, data: Path | None = None, **options: Any) -> Server:
        server = self.launch(*flags, data=data, **options)
        server.await_ready()
        return server

    def refusal(self, *flags: object, data: Path | None = None) -> tuple[int, str]:
        """The exit status and log of a server that must not start."""
        server = self.launch(*flags, data=data)
        return server.process.wait(HANG_SECONDS), server.log()

    def admin(self, *words: object, status: int = 0) -> str:
        """The output of one of the server's commands, or its stderr if `status` is not 0."""
        command = [self.bin_dir / "phasecheck-server", "--data", self.folder / "data", *words]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert done.returncode == status and not SANITIZER_REPORT.search(done.stderr), done.stderr
        return (done.stderr if status else done.stdout).strip()

    def worker(self, server: Server, threads: int = 1, *flags: object, **options: Any) -> Daemon:
        program = self.bin_dir / "phasecheck-worker"
        command = [program, "--server", server.broker, "--threads", threads, "--drain", 0, *flags]
        worker = Daemon([*options.pop("launcher", []), *command], self.next_log(), **options)
        self.cleanup.callback(worker.stop)
        return worker
