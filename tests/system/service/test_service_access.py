"""Tokens, keys, quotas, TLS and the confinement of tasks."""

import contextlib
import http.client
import json
import select
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from support.cli_samples import PASSING, RACY, readers
from support.service import FORM_TYPE, HANG_SECONDS, children, eventually, form, task_children

ONE = {"a.litmus": PASSING}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example:80"},
        {"Host": "localhost.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_with_no_tokens_a_foreign_request_is_refused(server, headers):
    [name] = headers
    assert name in server.request("GET", "/v1/jobs", None, headers).problem(403)
    assert name in server.request("GET", "/healthz", None, headers).problem(403)
    assert name in server.request("POST", "/v1/jobs", form(ONE, {}), FORM_TYPE | headers).problem(
        403
    )


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "127.0.0.2:80", "[::1]:8080"])
def test_with_no_tokens_a_local_page_works(server, host):
    server.request("GET", "/v1/jobs", None, {"Host": host, "Origin": f"http://{host}"}).expect(200)


def test_an_exposed_server_needs_live_credentials(lab, database, admin):
    def refusal(*flags):
        status, log = lab.refusal("--database", database, *flags)
        assert status == 2
        return log

    assert "token create" in refusal("--listen", "0.0.0.0:0")
    assert "token create" in refusal("--base-path", "/x")
    admin("token", "create", "gone")
    assert "key create" in refusal("--broker", "tcp://*:0")
    admin("token", "revoke", "gone")
    assert "token create" in refusal("--listen", "0.0.0.0:0")


def test_roles_owners_and_revocation(server, database, admin, start):
    secrets = {
        name: admin("token", "create", name, "--role", role, "--reader")
        for name, role in [
            ("reader", "read"),
            ("ci", "submit"),
            ("other", "submit"),
            ("boss", "admin"),
        ]
    }
    service = start()
    reader, ci, other, boss = map(service.using, secrets.values())
    for stranger in (service, service.using("pck_wrong"), service.using(" ")):
        for path in ("/v1/jobs", "/v1/models", "/v1/workers", "/metrics"):
            answer = stranger.request("GET", path)
            assert answer.problem(401) and answer.headers["WWW-Authenticate"].startswith("Bearer")
    assert service.get("/readyz")
    assert "role submit" in reader.upload(ONE).problem(403)
    job = ci.run(ONE)
    assert (job["owner"], reader.results(job)[0]["status"]) == ("ci", "pass")
    assert other.request("POST", f"/v1/jobs/{job['id']}/cancel").problem(403)
    assert other.request("DELETE", f"/v1/jobs/{job['id']}").problem(403)
    boss.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
    ci.request("DELETE", f"/v1/jobs/{ci.submit(ONE)}").expect(204)
    model = {"name": "mine", "content": "acyclic po | rf"}
    assert ci.request("POST", "/v1/models", model).problem(403)
    boss.request("POST", "/v1/models", model).expect(201)

    keyed = (form(ONE, {}), FORM_TYPE | {"Idempotency-Key": "same"})
    ids = [who.request("POST", "/v1/jobs", *keyed).expect(202)["id"] for who in (ci, other, ci)]
    assert ids[0] == ids[2] != ids[1]

    assert "already" in admin("token", "create", "ci", status=2)
    assert "none called" in admin("token", "revoke", "nobody", status=2)
    for name in secrets:
        admin("token", "revoke", name)
    assert ci.request("GET", "/v1/jobs").problem(401)
    assert service.request("GET", "/v1/jobs").problem(401)
    service.using(admin("token", "create", "ci")).request("DELETE", f"/v1/jobs/{ids[0]}").expect(
        204
    )
    stored = server.sql("SELECT tokens::text FROM tokens", database=database.rpartition("=")[2])
    written = service.log() + admin("token", "list") + str(stored)
    assert "revoked" in written and not any(secret[4:] in written for secret in secrets.values())


def test_limits_of_a_token_give_their_reason(admin, start):
    slow = admin("token", "create", "slow", "--rate", 2)
    few = admin("token", "create", "few", "--max-queued", 2)
    small = admin("token", "create", "small", "--max-stored-mib", 1)
    service = start("--workers", 0)
    answers = [service.using(slow).request("GET", "/v1/jobs") for _ in range(3)]
    assert [answer.status for answer in answers] == [200, 200, 429]
    assert "2 requests a minute" in answers[2].problem(429)
    assert 0 < int(answers[2].headers["Retry-After"]) <= 30

    client = service.using(few)
    keyed = (form(ONE | {"b.litmus": RACY}, {}), FORM_TYPE | {"Idempotency-Key": "k"})
    job = client.request("POST", "/v1/jobs", *keyed).expect(202)
    assert client.request("POST", "/v1/jobs", *keyed).expect(202)["id"] == job["id"]
    assert "max-queued" in client.upload(ONE).problem(429)
    client.request("POST", f"/v1/jobs/{job['id']}/cancel").expect(200)
    assert "max-queued" in client.upload({f"{n}.litmus": PASSING for n in range(3)}).problem(413)
    client.submit(ONE)

    client, large = service.using(small), {"a.litmus": PASSING + " " * 600_000}
    first = client.submit(large)
    assert "max-stored-mib" in client.upload(large).problem(413)
    client.request("DELETE", f"/v1/jobs/{first}").expect(204)
    client.submit(large)


def test_only_a_worker_with_a_live_key_gets_tasks(lab, admin, start):
    key, unknown = lab.folder / "key", lab.folder / "unknown"
    admin("key", "create", "nodes", "--out", key)
    admin("key", "create", "spare", "--out", unknown)
    admin("key", "revoke", "spare")
    assert key.stat().st_mode & 0o077 == 0
    assert "cannot create" in admin("key", "create", "again", "--out", key, status=2)
    service = start("--workers", 0)
    job_id = service.submit(ONE)
    for flags, words in [((), "needs --key"), (("--key", unknown), "unknown or revoked")]:
        refused = lab.worker(service, 1, *flags)
        assert refused.process.wait(HANG_SECONDS) == 2 and words in refused.log()
    assert service.job(job_id)["state"] == "queued"
    worker = lab.worker(service, 1, "--key", key)
    assert service.wait(job_id)["status"] == "pass"
    admin("key", "revoke", "nodes")
    assert worker.process.wait(HANG_SECONDS) == 2 and "revoked" in worker.log()
    assert json.loads(key.read_text())["secret"] not in worker.log() + service.log()


def test_secrets_reach_neither_arguments_nor_workers_nor_tasks(lab, database, admin):
    token = admin("token", "create", "ci")
    secrets = {
        "PGPASSWORD": "hunter2",
        "PHASECHECK_DATABASE": "password=hunter2",
        "CLOUD": "hunter3",
    }
    service = lab.server("--database", f"{database} password=hunter2", env=secrets).using(token)
    service.submit({"a.litmus": readers(40)})
    [worker] = children(service.pid)
    task = Path(f"/proc/{eventually(lambda: task_children(worker))[0]}")
    eventually(lambda: "Seccomp:\t2" in (task / "status").read_text())
    assert "CapEff:\t0000000000000000" in (task / "status").read_text()
    assert b"hunter" not in (task / "environ").read_bytes()
    assert not any("key" in str(link.readlink()) for link in (task / "fd").glob("[3-9]"))
    assert b"hunter" not in Path(f"/proc/{service.pid}/cmdline").read_bytes()
    # A worker lets only root see its environment.
    with contextlib.suppress(PermissionError):
        assert b"hunter2" not in Path(f"/proc/{worker}/environ").read_bytes()
    status, log = lab.refusal("--database", "postgresql://me:hunter2%zz@localhost/x")
    assert status == 1 and "hunter" not in log


def test_tls_under_a_base_path(lab, database, admin, start):
    cert, key = lab.folder / "cert.pem", lab.folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    headers = FORM_TYPE | {
        "Authorization": f"Bearer {admin('token', 'create', 'ci')}",
        "Host": "ci.example",
    }
    status, log = lab.refusal("--database", database, "--tls-cert", key, "--tls-key", cert)
    assert status == 2 and "PEM certificate" in log
    service = start("--tls-cert", cert, "--tls-key", key, "--base-path", "/tools/pc")
    link = http.client.HTTPSConnection(
        service.address, context=ssl.create_default_context(cafile=cert)
    )
    for method, path, body, status, location in [
        ("POST", "/tools/pc/v1/jobs", form(ONE, {}), 202, "/tools/pc/v1/jobs/"),
        ("POST", "/v1/jobs", form(ONE, {}), 202, "/tools/pc/v1/jobs/"),
        ("GET", "/tools/pc", None, 308, "/tools/pc/"),
    ]:
        link.request(method, path, body, headers)
        answer = link.getresponse()
        answer.read()
        assert answer.status == status and answer.headers["Location"].startswith(location)
    link.close()


def connect(service):
    host, port = service.address.split(":")
    return socket.create_connection((host, int(port)), HANG_SECONDS)


def test_idle_clients_yield_their_places(start):
    service = start("--max-connections", 8, "--client-timeout", 3600, "--workers", 0)
    with contextlib.ExitStack() as stack:
        idlers = [stack.enter_context(connect(service)) for _ in range(40)]
        assert service.get("/v1/jobs") == {"jobs": [], "next": None}
        assert idlers[0].recv(1) == b""


def test_waiting_requests_leave_places_for_others(start):
    service = start("--max-connections", 8, "--workers", 0)
    path = f"/v1/jobs/{service.submit(ONE)}?wait="
    with contextlib.ExitStack() as stack:
        waiters = [stack.enter_context(connect(service)) for _ in range(7)]
        for waiter in waiters:
            waiter.sendall(f"GET {path}600 HTTP/1.0\r\n\r\n".encode())
        [refused] = select.select(waiters, [], [], HANG_SECONDS)[0]
        assert b" 429 " in refused.recv(100)
        assert service.get("/readyz")


@pytest.mark.parametrize(
    "opening",
    [
        b"GET /healthz HTTP/1.1\r\nX: ",
        b"POST /v1/jobs HTTP/1.1\r\nContent-Type: application/json\r\n"
        b"Content-Length: 999999\r\n\r\n",
    ],
)
def test_a_client_that_trickles_is_cut_off(start, opening):
    service = start("--client-timeout", 1, "--workers", 0)
    with connect(service) as slow:
        slow.sendall(opening)

        def is_cut():
            with contextlib.suppress(ConnectionError):
                return slow.sendall(b" ")
            return True

        eventually(is_cut)
    assert "phasecheck_http_cut_connections_total 1" in service.get("/metrics")
