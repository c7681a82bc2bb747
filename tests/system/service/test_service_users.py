"""With no tokens or keys, a server is for its own user and root."""

import contextlib
import ctypes
import errno
import http.client
import json
import os
import pwd
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.cli_samples import PASSING, RACY, readers
from support.service import HANG_SECONDS, Lab, children, eventually, task_children

ONE = {"a.litmus": PASSING}
# PostgreSQL needs its user to have an account.
OWNER, STRANGER, ROOT = pwd.getpwnam("nobody").pw_uid, 61002, 0
LOOPBACKS = ["127.0.0.1", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two other users")


def account(user):
    return {"user": user, "group": user, "extra_groups": [], "cwd": "/"}


def open_lab(bin_dir, stack):
    """A lab whose programs any user can run, and whose folder is OWNER's."""
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    home.chmod(0o755)
    os.chown(home, OWNER, OWNER)
    for program in ("phasecheck", "phasecheck-server", "phasecheck-worker"):
        shutil.copy(bin_dir / program, home)
    lab = Lab(home, home)
    stack.enter_context(lab.cleanup)
    return lab


@pytest.fixture(scope="module")
def home(bin_dir):
    with contextlib.ExitStack() as stack:
        yield open_lab(bin_dir, stack)


@pytest.fixture
def owned(home):
    """Starts a server of OWNER's. They all have the same data, with no token or key."""
    with contextlib.ExitStack() as stack:

        def start(*flags):
            service = home.server(*flags, **account(OWNER))
            stack.callback(service.stop)
            return service

        yield start


def curl(user, address, path, *flags):
    command = ["curl", "-sSg", "--noproxy", "*", "-w", "\n%{http_code}", *flags]
    done = subprocess.run(
        [*command, f"http://{address}{path}"], capture_output=True, check=True, **account(user)
    )
    body, _, status = done.stdout.decode().rpartition("\n")
    return int(status), body


def is_refused(worker, words):
    return worker.process.wait(HANG_SECONDS) == 2 and words in worker.log()


@needs_root
@pytest.mark.parametrize("host", LOOPBACKS)
def test_both_ports_serve_only_the_servers_user_and_root(home, owned, host):
    service = owned("--listen", f"{host}:0", "--broker", f"tcp://{host}:0", "--workers", 0)
    assert [curl(user, service.address, "/v1/jobs")[0] for user in (OWNER, ROOT)] == [200, 200]
    status, body = curl(STRANGER, service.address, "/v1/jobs")
    detail = json.loads(body)["detail"]
    assert status == 403 and f"uid {STRANGER}" in detail and "token create NAME" in detail

    for user in (OWNER, ROOT):
        job_id = service.submit(ONE, no_cache="true")
        assert is_refused(home.worker(service, **account(STRANGER)), "needs --key")
        assert service.job(job_id)["state"] == "queued"
        worker = home.worker(service, **account(user))
        assert service.wait(job_id)["status"] == "pass"
        worker.stop()
    assert f"uid {STRANGER}" in service.log()
    assert "phasecheck_refused_workers_total 0" not in service.get("/metrics")


@needs_root
def test_a_client_is_known_however_it_reaches_loopback(owned):
    service = owned("--workers", 0)
    mapped = service.address.replace("127.0.0.1", "[::ffff:127.0.0.1]")
    for address, *flags in [
        (mapped,),
        (service.address, "--interface", "127.0.0.9"),
        (service.address, "--interface", "lo"),
    ]:
        statuses = [curl(user, address, "/v1/jobs", *flags)[0] for user in (OWNER, STRANGER)]
        assert statuses == [200, 403], (address, flags)


@needs_root
def test_another_user_gets_only_the_probes_and_the_dashboards_files(home, owned):
    service = owned()
    job = service.run({"secret.litmus": RACY})
    public = set()
    for path, methods in service.get("/v1/openapi.json")["paths"].items():
        for method in methods:
            filled = path.format(id=job["id"], base=job["id"], name="sc")
            status, body = curl(STRANGER, service.address, filled, "-X", method.upper())
            assert "secret.litmus" not in body
            if status != 403:
                public.add(path)
    assert {"/healthz", "/readyz"} <= public
    assert not {path for path in public if path.startswith("/v1/")} - {"/v1/openapi.json"}
    assert curl(STRANGER, service.address, "/metrics")[0] == 403
    assert service.job(job["id"]) == job

    client = [home.bin_dir / "phasecheck", "jobs", "--server", f"http://{service.address}"]
    done = subprocess.run(client, capture_output=True, text=True, **account(STRANGER))
    assert done.returncode == 2 and "PHASECHECK_TOKEN" in done.stderr
    assert "Authorization: Bearer TOKEN" in done.stderr

    psql = ["psql", "-XAt", "-h", service.data / "postgres", "-U", "phasecheck", "-c", "SELECT 1"]
    done = subprocess.run(psql, capture_output=True, text=True, **account(STRANGER))
    assert done.returncode != 0 and "Permission denied" in done.stderr


@needs_root
def test_the_local_workers_endpoint_takes_no_other_user(home, owned):
    service = owned()
    commands = [Path(f"/proc/{pid}/cmdline").read_text() for pid in children(service.pid)]
    [endpoint] = [word for word in "".join(commands).split("\0") if word.startswith("ipc://")]

    def first_byte(user):
        with socket.socket(socket.AF_UNIX) as link:
            with acting_as(user):
                link.connect(endpoint.replace("ipc://@", "\0"))
            return link.recv(1)

    assert (first_byte(OWNER), first_byte(STRANGER)) == (b"\xff", b"")


@contextlib.contextmanager
def acting_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(ROOT)


@needs_root
def test_a_connection_that_was_closed_is_not_taken_for_roots(owned):
    service = owned("--workers", 0)
    job_id = service.submit(ONE)
    host, port = service.address.split(":")
    with acting_as(STRANGER):
        link = socket.socket()
    service.process.send_signal(signal.SIGSTOP)
    with link:
        link.connect((host, int(port)))
        link.sendall(f"DELETE /v1/jobs/{job_id} HTTP/1.0\r\n\r\n".encode())
        own_port = link.getsockname()[1]
    # Once its FIN is acknowledged, the kernel lists the socket with no inode, and with uid 0.
    remains = f":{own_port:04X} 0100007F:{int(port):04X} 05 "
    eventually(lambda: remains in Path("/proc/net/tcp").read_text())
    service.process.send_signal(signal.SIGCONT)
    eventually(lambda: any(f'code="{n}"' in service.get("/metrics") for n in (204, 403)))
    service.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)


@needs_root
def test_a_token_and_a_key_let_another_user_in_at_once(bin_dir):
    with contextlib.ExitStack() as stack:
        lab = open_lab(bin_dir, stack)
        service = lab.server("--workers", 0, **account(OWNER))
        assert curl(STRANGER, service.address, "/v1/jobs")[0] == 403
        service.token = lab.admin("token", "create", "guest")
        bearer = f"Authorization: Bearer {service.token}"
        assert curl(STRANGER, service.address, "/v1/jobs", "-H", bearer)[0] == 200
        assert curl(OWNER, service.address, "/v1/jobs")[0] == 401
        key = lab.folder / "key"
        lab.admin("key", "create", "guest", "--out", key)
        os.chown(key, STRANGER, STRANGER)
        lab.worker(service, 1, "--key", key, **account(STRANGER))
        assert service.run(ONE)["status"] == "pass"


@pytest.mark.parametrize("first", ["token", "key"])
def test_the_first_credential_takes_effect_without_a_restart(lab, admin, start, first):
    service = start("--threads", 1)
    running = service.submit({"endless.litmus": readers(40)}, timeout=3600)
    [local] = children(service.pid)
    [task] = eventually(lambda: task_children(local))
    keyless = lab.worker(service)
    assert service.run(ONE)["status"] == "pass"
    kept = http.client.HTTPConnection(service.address)

    def status_on_kept_connection():
        kept.request("GET", "/v1/jobs")
        with kept.getresponse() as answer:
            answer.read()
            return answer.status

    with contextlib.closing(kept):
        assert status_on_kept_connection() == 200
        if first == "token":
            service.token = admin("token", "create", "ci", "--reader")
            assert is_refused(keyless, "needs --key")
        admin("key", "create", "nodes", "--out", lab.folder / "key")
        lab.worker(service, 1, "--key", lab.folder / "key")
        assert is_refused(keyless, "needs --key")
        assert status_on_kept_connection() == (401 if first == "token" else 200)
    assert service.run({"b.litmus": RACY})["status"] == "fail"
    assert service.job(running)["state"] == "running"
    assert (children(service.pid), task_children(local)) == ([local], [task])


def test_a_key_from_another_database_is_told_so(lab, server, admin):
    admin("key", "create", "elsewhere", "--out", lab.folder / "key")
    assert is_refused(lab.worker(server, 1, "--key", lab.folder / "key"), "has no keys")


def test_where_the_kernel_does_not_tell_everyone_needs_credentials(lab, admin, start):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p

    def forbid_netlink():
        allow, fail, equals = 0x7FFF0000, 0x50000 | errno.EAFNOSUPPORT, 4
        rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
        call = seccomp.seccomp_syscall_resolve_name(b"socket")
        family = struct.pack("IIQQ", 0, equals, socket.AF_NETLINK, 0)
        assert seccomp.seccomp_rule_add_array(rules, fail, call, 1, family) == 0
        assert seccomp.seccomp_load(rules) == 0

    service = start(preexec_fn=forbid_netlink)
    assert "sock_diag" in service.request("GET", "/v1/jobs").problem(403)
    assert is_refused(lab.worker(service), "needs --key")
    assert service.using(admin("token", "create", "ci")).run(ONE)["status"] == "pass"


def test_the_first_key_and_the_first_token_each_say_whom_they_shut_out(lab, database):
    def notice(*words):
        command = [lab.bin_dir / "phasecheck-server", "--database", database, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert notice("key", "create", "nodes", "--out", lab.folder / "key").endswith("needs a key.\n")
    assert notice("token", "create", "first").endswith("needs a token, also your own.\n")
    assert notice("token", "create", "second") == ""
