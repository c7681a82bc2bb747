"""Jobs run through a seeded series of faults, and must give the results of a fault-free run.

PHASECHECK_CHAOS_FAULTS is the length of the series (default: each kind once), and
PHASECHECK_CHAOS_SEED chooses it.
"""

import contextlib
import http.client
import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from oracle.generate import random_program
from oracle.render import render
from support.chaos import Rig
from support.service import FORM_TYPE, eventually, form, tar_gz

SEED = int(os.environ.get("PHASECHECK_CHAOS_SEED", "1"))
MODELS = "opencl,opencl-paa"
TESTS_PER_JOB = 150


class Client:
    """Keeps jobs running through either server, and retries as a real client would."""

    def __init__(self, rig, suites):
        self.rig, self.suites = rig, suites
        self.checked = 0
        self.kept = {}
        self.stopping = threading.Event()

    def insist(self, method, path, *rest):
        def attempt():
            with contextlib.suppress(OSError, http.client.HTTPException):
                answer = random.choice(self.rig.servers).request(method, path, *rest)
                return answer if answer.status != 503 else time.sleep(0.1)

        return eventually(attempt)

    def read(self, job_id, kind):
        page = self.insist("GET", f"/v1/jobs/{job_id}/{kind}?limit=1000").expect(200)
        assert page["next"] is None
        return [entry | {"cached": False} if "cached" in entry else entry for entry in page[kind]]

    def verify(self, job_id, expected):
        path = f"/v1/jobs/{job_id}?wait=2"
        job = eventually(lambda: (job := self.insist("GET", path).expect(200))["status"] and job)
        assert (job["state"], job["summary"]) == ("done", expected["summary"])
        assert self.read(job_id, "results") == expected["results"]
        assert self.read(job_id, "diffs") == expected["diffs"]

    def run(self, name):
        for number in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
            files, expected = self.suites[number % len(self.suites)]
            body = form(files, {"model": MODELS, "no-cache": str(number % 5 > 0).lower()})
            headers = FORM_TYPE | {"Idempotency-Key": f"{name}-{number}"}
            job_id = self.insist("POST", "/v1/jobs", body, headers).expect(202)["id"]
            self.verify(job_id, expected)
            # Most are deleted, so that content is freed while other jobs come to need it. Those
            # that stay are all of the first suite.
            if number % (4 * len(self.suites)) == 0:
                self.kept[job_id] = expected
            else:
                assert self.insist("DELETE", f"/v1/jobs/{job_id}").status in (204, 404)
            self.checked += 1


def make_suite(phasecheck, folder, index):
    seeds = range(index * TESTS_PER_JOB, (index + 1) * TESTS_PER_JOB)
    archive = tar_gz({f"{seed}.litmus": render(random_program(seed)) for seed in seeds})
    (folder / "suite.tar.gz").write_bytes(archive)
    return {"suite.tar.gz": archive}, phasecheck.report(
        "check", "--model", MODELS, folder / "suite.tar.gz"
    )


@pytest.mark.release_only
def test_no_fault_loses_a_job_or_changes_a_result(lab, phasecheck):
    dice = random.Random(SEED)
    suites = [make_suite(phasecheck, lab.folder, index) for index in range(4)]
    rig = Rig(lab, dice)
    count = int(os.environ.get("PHASECHECK_CHAOS_FAULTS", len(rig.faults)))
    series = list(itertools.islice(itertools.cycle(rig.faults), count))
    dice.shuffle(series)
    client = Client(rig, suites)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(client.run, name) for name in "abc"]
        try:
            for fault in series:
                print(time.strftime("%T"), fault.__name__, flush=True)
                fault()
                # Half of the time, the next one strikes before the service has recovered.
                goal = client.checked + dice.randrange(2)
                eventually(
                    lambda goal=goal: client.checked >= goal or any(run.done() for run in runs)
                )
                if any(run.done() for run in runs):
                    break
        finally:
            client.stopping.set()
        for run in runs:
            run.result()
    assert {row[0] for row in rig.sql("SELECT id::text FROM jobs")} == set(client.kept)
    eventually(lambda: not rig.sql("SELECT 1 FROM litter"))
    for job_id, expected in client.kept.items():
        client.verify(job_id, expected)
    assert not rig.sql("SELECT * FROM queue")
    assert all(worker.process.poll() is None for worker in rig.workers)
    print(client.checked, "jobs through", dict(Counter(fault.__name__ for fault in series)))
