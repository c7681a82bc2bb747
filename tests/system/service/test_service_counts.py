"""What the API says of many jobs and files at once agrees with the jobs and files themselves."""

import json
from xml.etree import ElementTree

import pytest

from support.cli_samples import BROKEN, PASSING, RACY, STORE_BUFFERING

SUITE = {
    f"{number:02}-{kind}.litmus": text
    for number, (kind, text) in enumerate(
        3 * [("pass", PASSING), ("race", RACY), ("sb", STORE_BUFFERING), ("broken", BROKEN)]
    )
}


def assert_counts_fit_the_pages(server, path, key, **query):
    cursors = [None]
    sizes = []
    while True:
        after = {"after": cursors[-1]} if sizes else {}
        page = server.get(path, limit=2, **after, **query)
        count = server.get(f"{path}/count", limit=2, **after, **query)
        assert count["before"] == sum(sizes)
        assert count["previous"] == (cursors[-2] if sizes else None)
        sizes.append(len(page[key]))
        cursors.append(page["next"])
        if page["next"] is None:
            assert count["total"] == sum(sizes)
            return count["total"]


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ({}, 12),
        ({"status": "pass"}, 6),
        ({"status": "pass", "same": "false"}, 3),
        ({"status": "pass", "axiom": "SC", "search": "0"}, 3),
        ({"finding": "data_race", "model": "rc11"}, 3),
        ({"search": "BROKEN"}, 3),
        ({"status": "incomplete"}, 0),
    ],
)
def test_files_are_counted(server, query, total):
    job = server.run(SUITE, model="rc11,sc")
    path = f"/v1/jobs/{job['id']}/files"
    assert assert_counts_fit_the_pages(server, path, "files", **query) == total


def test_jobs_are_counted(server):
    for number in range(12):
        server.run({"a.litmus": PASSING}, labels=json.dumps({"odd": str(number % 2), "of": "12"}))
    assert assert_counts_fit_the_pages(server, "/v1/jobs", "jobs", search="of=12") == 12
    assert assert_counts_fit_the_pages(server, "/v1/jobs", "jobs", label="odd=1") == 6


def test_a_search_matches_whole_labels_in_any_order(server):
    labelled = {
        "main": {"branch": "main", "repository": "demo"},
        "longer": {"branch": "main-2", "repository": "demo"},
        "other-key": {"subbranch": "main", "repository": "demo2"},
        "blank": {"note": "Nightly run", "branch": "main"},
        "n=4": {},
    }
    for name, labels in labelled.items():
        server.run({f"{name}.litmus": PASSING}, labels=json.dumps(labels))
    for search, names in {
        "branch=main": {"main", "blank"},
        "branch=main repository=demo": {"main"},
        " repository=demo   Branch=MAIN ": {"main"},
        "repository=demo": {"main", "longer"},
        "branch=mai": set(),
        "demo longer": {"longer"},
        "branch=main note=nightly run": {"blank"},
        "note=nightly": set(),
        "nightly": {"blank"},
        "n=4": {"n=4"},
    }.items():
        found = server.get("/v1/jobs", search=search)["jobs"]
        assert {job["first_file"].removesuffix(".litmus") for job in found} == names, search


def test_cancelled_jobs_own_up_to_what_they_did_not_check(lab):
    server = lab.server("--workers", 0)
    cancelled = [server.submit(SUITE, model="rc11,sc", no_cache="true") for _ in range(2)]
    assert server.job(cancelled[0])["unchecked"] == 0
    first, second = (server.request("POST", f"/v1/jobs/{i}/cancel").json for i in cancelled)
    path = f"/v1/jobs/{first['id']}"
    reported = server.get(f"{path}/report")["summary"]["incomplete"]
    assert first["summary"]["incomplete"] + first["unchecked"] == reported == 24
    for query, total in [({}, 12), ({"model": "sc", "search": "sb"}, 3), ({"model": "ptx"}, 0)]:
        filters = {"status": "incomplete", **query}
        assert assert_counts_fit_the_pages(server, f"{path}/files", "files", **filters) == total

    changes = server.get(f"{path}/compare/{second['id']}")
    assert (len(changes["changed"]), changes["deviations"], changes["exit_code"]) == (24, 0, 3)
    assert all("cannot be compared" in change["message"] for change in changes["changed"])

    lab.worker(server)
    whole = server.run(SUITE, model="rc11,sc")
    assert whole["unchecked"] == 0
    assert server.get(f"/v1/jobs/{whole['id']}/compare/{first['id']}")["missing"] == []
    assert server.get(f"{path}/compare/{whole['id']}")["deviations"] >= 24


def test_a_law_that_applied_to_no_program_is_untested(server):
    job = server.run({}, model="rc11", law="cross-barrier,has-execution", size=2, count=10)
    assert (job["summary"]["pass"], job["untested"]) == (2, 1)
    files = server.get(f"/v1/jobs/{job['id']}/files")["files"]
    assert [file["file"] for file in files if file["results"][0]["tested"] == 0] == [
        "cross-barrier"
    ]
    report = ElementTree.fromstring(server.get(f"/v1/jobs/{job['id']}/report", format="junit"))
    assert report[0].get("skipped") == "1"
    assert [case.get("classname") for case in report.findall(".//skipped/..")] == ["cross-barrier"]
