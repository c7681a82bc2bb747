"""The client rides out what a proxy or a network does to its requests, and makes one job."""

import collections
import random
import uuid

import pytest

from support.cli_samples import PASSING
from support.http2_proxy import running_proxy
from support.service import HANG_SECONDS

FAULTS = [
    "refused",
    "reset at once",
    "reset before the answer",
    "reset within the answer",
    "short body",
    "go away",
    "bad frame",
    "TCP reset",
    "closed",
    "408",
    "502",
    "524",
]


@pytest.fixture
def proxy(lab, database, tmp_path, monkeypatch):
    token = lab.admin("--database", database, "token", "create", "ci")
    service = lab.server("--database", database).using(token)
    with running_proxy(service.address, tmp_path) as running:
        monkeypatch.setenv("PHASECHECK_SERVER", running.url)
        monkeypatch.setenv("PHASECHECK_TOKEN", token)
        monkeypatch.setenv("PHASECHECK_CA_FILE", str(running.certificate))
        running.service = service
        yield running


@pytest.fixture
def test_file(tmp_path):
    """Larger than HTTP/2's first window, so that a reset can come in the middle of the upload."""
    (tmp_path / "a.litmus").write_text(
        f"{PASSING}(* {random.Random(0).randbytes(1 << 17).hex()} *)"
    )
    return tmp_path / "a.litmus"


@pytest.mark.parametrize("fault", FAULTS)
def test_every_request_fails_twice_and_there_is_one_job(proxy, phasecheck, test_file, fault):
    seen = collections.Counter()

    def choose_fault(method, path):
        seen[method, path] += 1
        return fault if seen[method, path] <= 2 else None

    proxy.choose_fault = choose_fault
    label = f"run={uuid.uuid4()}"
    done = phasecheck.run("submit", "--patience", HANG_SECONDS, "--label", label, test_file)
    assert done.returncode == 0 and "1 pass" in done.stdout, done.stderr
    assert seen["POST", "/v1/jobs"] == 3
    assert len(proxy.service.get("/v1/jobs", label=label)["jobs"]) == 1


def test_a_lasting_fault_ends_with_the_patience_and_a_refusal_at_once(proxy, phasecheck, test_file):
    proxy.choose_fault = lambda method, path: "reset before the answer"
    done = phasecheck.run("submit", "--patience", 1, test_file)
    assert done.returncode == 2 and "HTTP/2" in done.stderr.splitlines()[-1]
    proxy.choose_fault = lambda method, path: "403"
    done = phasecheck.run("submit", "--patience", HANG_SECONDS, test_file)
    assert done.returncode == 2 and "403" in done.stderr and "trying again" not in done.stderr
