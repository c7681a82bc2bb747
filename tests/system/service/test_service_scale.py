"""The mechanisms that keep large and repeated jobs fast."""

import io
import random
import zipfile

import pytest

from support.cli_samples import PASSING
from support.service import eventually, tar_gz


def uncached(results):
    return [result | {"cached": None} for result in results]


def test_a_repeated_job_outlives_the_one_that_it_repeats(server):
    files = {f"repeated-{n}.litmus": PASSING for n in range(3)}
    first = server.run(files, model="rc11,sc")
    expected = server.report(first)
    second, third = (server.upload(files, model="rc11,sc").expect(202) for _ in range(2))
    assert (second["state"], second["cached"], second["summary"]) == ("done", 3, first["summary"])

    def task_rows():
        return server.sql("SELECT count(*) FROM tasks WHERE file LIKE 'repeated-%'")[0][0]

    assert task_rows() == 3
    for gone in (first, second):
        server.request("DELETE", f"/v1/jobs/{gone['id']}").expect(204)
        assert uncached(server.results(third)) == uncached(expected["results"])
    assert all(result["cached"] for result in server.results(third))
    assert server.diffs(third) == expected["diffs"]
    assert server.sql("SELECT count(*) FROM results WHERE job = %s AND cached", third["id"]) == [
        (6,)
    ]
    server.request("DELETE", f"/v1/jobs/{third['id']}").expect(204)
    assert task_rows() == 0


def test_a_job_that_time_cut_short_is_not_repeated_whole(server):
    files = {"cut.litmus": hard_test(), "whole.litmus": PASSING}
    server.run(files, timeout=0.5)
    assert server.run(files, timeout=0.5)["cached"] == 1


def hard_test():
    update = "(atomic_int* x) { int r0 = atomic_fetch_add(x, 1); }\n"
    return "C hard\n{ [x] = 0; }\n" + "".join(f"P{i} {update}" for i in range(15)) + "exists (x=0)"


def test_a_hard_test_does_not_hold_up_its_batch(lab, database):
    server = lab.server("--database", database, "--workers", 0)
    easy = {f"{n:03}.litmus": PASSING for n in range(300)}
    job_id = server.submit(easy | {"100.litmus": hard_test()}, timeout=3000)
    lab.worker(server)
    eventually(lambda: server.job(job_id)["done"] == 100)
    lab.worker(server)
    eventually(lambda: server.job(job_id)["done"] == 299)


@pytest.mark.parametrize("name", ["large.tar.gz", "large.zip"])
def test_an_upload_that_goes_through_temporary_files_arrives_whole(server, name):
    noise = random.Random(name)
    files = {f"{n}.litmus": f"{PASSING}\n(* {noise.randbytes(50_000).hex()} *)" for n in range(40)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    upload = {name: packed.getvalue() if name.endswith("zip") else tar_gz(files)}
    job = server.run(upload | {"last.litmus": PASSING})
    assert job["summary"]["pass"] == 41
    stored = server.sql(
        "SELECT file, convert_from(content, 'UTF8') FROM jobs, tasks, sources"
        " WHERE id = %s AND job = rows_of AND hash = source",
        job["id"],
    )
    assert dict(stored) == files | {"last.litmus": PASSING}


def test_pages_lead_to_the_end_of_a_very_large_job(server):
    job = server.run({"far.litmus": PASSING})
    server.sql(
        "WITH j AS (UPDATE jobs SET tasks = 250001 WHERE id = %s RETURNING number)"
        " UPDATE task_results SET position = 250000 FROM j WHERE job = number",
        job["id"],
    )
    assert server.get(f"/v1/jobs/{job['id']}/results")["results"] == []
    assert len(server.results(job)) == 1
