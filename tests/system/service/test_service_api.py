"""The REST API, against a real server, worker and database."""

import base64
import http.client
import json
import re
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.checker_cli import finding_kinds
from support.cli_samples import (
    BROKEN,
    LOOPING,
    PASSING,
    RACY,
    STORE_BUFFERING,
    readers,
    write_files,
)
from support.paths import ROOT
from support.service import FORM_TYPE, eventually, form, tar_gz

EXAMPLES = {path.name: path.read_text() for path in sorted(ROOT.glob("docs/examples/*.litmus"))}
SUITE = {
    "pass.litmus": PASSING,
    "racy.litmus": RACY,
    "sb.litmus": STORE_BUFFERING,
    "loop.litmus": LOOPING,
    "broken.litmus": BROKEN,
}
ENDLESS = readers(40)
STRICT = '"Strict"\nacyclic po | rf | co | fr as Order\n'
LAX = '"Lax"\nacyclic po-loc | rf | co | fr as Coherence\n'


def unique(text):
    """The same test with other bytes, so that no earlier job's results are reused."""
    return f"{text}\n(* {uuid.uuid4()} *)\n"


def assert_same_as_cli(server, phasecheck, folder, files, **options):
    job = server.run(files, **options, no_cache="true")
    write_files(folder, files)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    inputs = [name for name in files if not name.endswith(".cat")]
    done = phasecheck.run("check", "--format", "json", *flags, "--", *inputs, cwd=folder)
    assert server.report(job) == json.loads(done.stdout)
    assert job["exit_code"] == done.returncode
    assert job["status"] == ["pass", "fail", "error", "incomplete"][done.returncode]
    return job


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (EXAMPLES, {"model": "opencl,opencl-paa,sc"}),
        (SUITE, {"model": "rc11,sc"}),
        (SUITE | EXAMPLES, {}),
        ({"pass.litmus": PASSING}, {}),
        ({"loop.litmus": LOOPING}, {}),
        ({"loop.litmus": LOOPING}, {"bound": 4}),
        ({"loop.litmus": LOOPING, "broken.litmus": BROKEN}, {}),
        ({"suite.tar.gz": tar_gz(SUITE | {"README": "skipped"}), "z.litmus": RACY}, {}),
        ({"notes.txt": "?", "cut.zip": "PK\3\4", "empty.litmus": "", "ok.litmus": PASSING}, {}),
        ({"bytes.litmus": b"C \xff\0\n{ \xfe }", "é'; DROP TABLE jobs; --{,}.litmus": RACY}, {}),
        ({"wide.litmus": readers(12)}, {"model": "rc11,sc"}),
    ],
)
def test_results_equal_the_command_lines(server, phasecheck, tmp_path, files, options):
    assert_same_as_cli(server, phasecheck, tmp_path, files, **options)


def test_a_model_among_the_files_may_include_others(server, phasecheck, tmp_path):
    files = {"m/top.cat": '"Top"\ninclude "part.cat"\n', "m/part.cat": STRICT} | SUITE
    job = assert_same_as_cli(server, phasecheck, tmp_path, files, model="rc11,m/top.cat")
    packed = server.run({"all.tgz": tar_gz(files)}, model="rc11,m/top.cat")
    [diff] = [each for each in server.diffs(packed) if each["file"] == "sb.litmus"]
    assert diff["only"]["rc11"][0]["forbidden_by"] == ["Order"]
    assert packed["summary"] == job["summary"]


def test_a_mistake_in_a_model_gives_error_results(server, phasecheck, tmp_path):
    files = {"bad.cat": '"Bad"\nacyclic po | nonsense\n', "pass.litmus": PASSING}
    job = assert_same_as_cli(server, phasecheck, tmp_path, files, model="rc11,bad.cat")
    [result] = server.results(job, status="error")
    assert (result["error"]["file"], result["error"]["line"]) == ("bad.cat", 2)


def test_a_model_part_sends_and_chooses_a_model(server):
    body = form({"my.cat": STRICT, "sb.litmus": STORE_BUFFERING}, {})
    body = body.replace(b'name="file"', b'name="model"', 1)
    job = server.wait(server.request("POST", "/v1/jobs", body, FORM_TYPE).expect(202)["id"])
    assert [(r["model"], r["executions"]) for r in server.results(job)] == [("my.cat", 3)]


def test_json_takes_text_archives_options_and_labels(server):
    archive = base64.b64encode(tar_gz({"loop.litmus": LOOPING})).decode()
    labels = {"commit": str(uuid.uuid4()), "note": 'it\'s "é"\n'}
    answer = server.request(
        "POST",
        "/v1/jobs",
        {
            "files": [
                {"name": "a.litmus", "content": PASSING},
                {"name": "b.tgz", "content": archive, "encoding": "base64"},
            ],
            "models": ["rc11"],
            "options": {"bound": 4, "timeout": 30.5, "no-cache": True},
            "labels": labels,
        },
    )
    assert answer.headers["Location"] == f"/v1/jobs/{answer.expect(202)['id']}"
    job = server.wait(answer.json["id"])
    assert (job["status"], job["tasks"], job["labels"]) == ("pass", 2, labels)
    assert job["options"]["timeout"] == 30.5
    assert server.get("/v1/jobs", label=f"commit={labels['commit']}")["jobs"] == [job]


def test_a_form_arrives_whole_in_chunks_of_any_size(server):
    body = form(SUITE, {"model": "rc11"})
    whole = server.report(server.run(SUITE, model="rc11"))["summary"]
    for size in (1, 7, 64):
        chunks = (body[at : at + size] for at in range(0, len(body), size))
        job = server.request("POST", "/v1/jobs", chunks, FORM_TYPE).expect(202)
        assert server.wait(job["id"])["summary"] == whole


def test_pages_and_filters_select_from_the_whole(server):
    job = server.run(SUITE, model="rc11,sc")
    results, diffs = server.results(job), server.diffs(job)
    assert (len(results), len(diffs)) == (10, 5)
    for limit in (1, 3, 10, 10**6):
        assert server.results(job, limit=limit) == results
        assert server.diffs(job, limit=limit) == diffs
    assert server.get(f"/v1/jobs/{job['id']}/results", limit=10)["next"] is None
    for query, keep in [
        ({"status": "error"}, lambda r: r["status"] == "error"),
        ({"model": "sc"}, lambda r: r["model"] == "sc"),
        ({"finding": "data_race"}, lambda r: "data_race" in finding_kinds(r)),
        ({"status": "pass", "model": "sc"}, lambda r: (r["status"], r["model"]) == ("pass", "sc")),
    ]:
        assert server.results(job, limit=1, **query) == list(filter(keep, results)) != []
    for word, same in [("true", True), ("false", False), ("null", None)]:
        assert (
            server.diffs(job, limit=1, same=word) == [d for d in diffs if d["same"] is same] != []
        )
    assert [d["file"] for d in server.diffs(job, finding="data_race")] == ["racy.litmus"]
    assert [d["file"] for d in server.diffs(job, status="error")] == ["broken.litmus"]
    assert server.diffs(job, model="opencl") == server.results(job, model="' OR true --") == []
    assert job["differences"] == sum(d["same"] is False for d in diffs)


def test_jobs_are_listed_newest_first(server):
    label = f"batch={uuid.uuid4()}"
    jobs = [server.run({"a.litmus": PASSING}, label=label) for _ in range(11)]
    assert server.pages("/v1/jobs", "jobs", label=label, limit=2) == jobs[::-1]
    assert server.get("/v1/jobs", label=label, state="cancelled")["jobs"] == []


def test_finished_tasks_are_reused_only_when_nothing_differs(server):
    files = {"sb.litmus": unique(STORE_BUFFERING), "my.cat": STRICT}
    first = server.run(files, model="rc11,my.cat")
    again = server.upload(files, model="rc11,my.cat").expect(202)
    assert (first["cached"], again["cached"], again["state"]) == (0, 1, "done")
    assert server.results(again) == [r | {"cached": True} for r in server.results(first)]
    assert server.diffs(again) == server.diffs(first)
    assert (again["summary"], again["differences"]) == (first["summary"], 1)
    for changed, fields in [
        (files | {"my.cat": LAX}, {}),
        (files | {"sb.litmus": unique(STORE_BUFFERING)}, {}),
        ({"renamed.litmus": files["sb.litmus"], "my.cat": STRICT}, {}),
        (files, {"bound": 2}),
        (files, {"no_cache": "true"}),
        (files, {"model": "my.cat,rc11"}),
    ]:
        assert server.run(changed, **{"model": "rc11,my.cat"} | fields)["cached"] == 0
    server.request("DELETE", f"/v1/jobs/{first['id']}").expect(204)
    mixed = server.run(files | {"new.litmus": unique(PASSING)}, model="rc11,my.cat")
    assert [r["cached"] for r in server.results(mixed)] == [True, True, False, False]


def test_a_task_cut_by_time_keeps_its_findings_and_is_not_reused(server):
    for _ in range(2):
        job = server.run({"endless.litmus": ENDLESS}, timeout=0.3)
        [result] = server.results(job)
        assert (job["exit_code"], result["limit"]["kind"], result["cached"]) == (
            3,
            "timeout",
            False,
        )
        assert result["executions"] > 0


def test_an_idempotency_key_makes_one_job(server):
    key = f"it's {uuid.uuid4()}"

    def send(text, header):
        body = form({"a.litmus": text}, {})
        return server.request("POST", "/v1/jobs", body, FORM_TYPE | {"Idempotency-Key": header})

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(send, [PASSING] * 8, [key, f'"{key}"'] * 4))
    [job_id] = {answer.expect(202)["id"] for answer in answers}
    assert job_id in send(RACY, key).problem(422)
    assert "Idempotency-Key" in send(RACY, "k" * 256).problem(400)


def test_cancelling_ends_a_wait_and_frees_the_worker(server):
    job_id = server.submit({"pass.litmus": PASSING, "a.litmus": ENDLESS}, timeout=3600)
    eventually(lambda: server.job(job_id)["done"] == 1)
    running = server.get(f"/v1/jobs/{job_id}", wait=0.05)
    assert (running["state"], running["status"], running["exit_code"]) == ("running", None, None)
    with ThreadPoolExecutor(1) as threads:
        waiter = threads.submit(server.wait, job_id)
        cancelled = server.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)
        assert waiter.result() == cancelled
    assert (cancelled["state"], cancelled["status"]) == ("cancelled", "incomplete")
    assert (cancelled["exit_code"], len(server.results(cancelled))) == (3, 1)
    eventually(lambda: [w["held"] for w in server.get("/v1/workers")["workers"]] == [0])
    done = server.run({"pass.litmus": unique(PASSING)})
    assert server.request("POST", f"/v1/jobs/{done['id']}/cancel").expect(200) == done


def test_deleting_a_running_job_removes_its_rows(server):
    job_id = server.submit({"pass.litmus": PASSING, "a.litmus": ENDLESS}, model="rc11,sc")
    eventually(lambda: server.job(job_id)["done"] == 1)
    [(number,)] = server.sql("SELECT number FROM jobs WHERE id = %s", job_id)
    server.request("DELETE", f"/v1/jobs/{job_id}").expect(204)
    for method, tail in [("GET", ""), ("DELETE", ""), ("GET", "/diffs"), ("POST", "/cancel")]:
        assert job_id in server.request(method, f"/v1/jobs/{job_id}{tail}").problem(404)
    for table in ("tasks", "queue", "task_results", "task_diffs"):
        assert server.sql(f"SELECT * FROM {table} WHERE job = %s", number) == []


def test_models_can_be_stored_used_replaced_and_deleted(server):
    def store(name, content):
        return server.request("POST", "/v1/models", {"name": name, "content": content})

    def executions():
        [result] = server.results(server.run({"sb.litmus": STORE_BUFFERING}, model="mine"))
        assert result["model_hash"] == server.get("/v1/models/mine")["hash"]
        return result["model"], result["executions"]

    assert store("mine", STRICT).expect(201)["axioms"] == ["Order"]
    assert executions() == ("mine", 3)
    store("mine", LAX).expect(200)
    assert executions() == ("mine", 4)
    assert server.get("/v1/models/mine")["content"] == LAX
    assert server.get("/v1/models/sc")["content"] == (ROOT / "worker/models/sc.cat").read_text()
    server.request("POST", "/v1/models", form({"up.cat": LAX}, {}), FORM_TYPE).expect(201)
    listed = {model["name"]: model["builtin"] for model in server.get("/v1/models")["models"]}
    assert (listed["opencl-paa"], listed["mine"], listed["up.cat"]) == (True, False, False)

    assert "bad:2:" in store("bad", '"Bad"\nacyclic nonsense\n').problem(422)
    assert "built-in" in store("sc", LAX).problem(409)
    assert "name" in store("a/b", LAX).problem(400)
    assert "built-in" in server.request("DELETE", "/v1/models/sc").problem(409)
    server.request("DELETE", "/v1/models/mine").expect(204)
    assert "mine" in server.request("GET", "/v1/models/mine").problem(404)
    assert "mine" in server.upload({"a.litmus": PASSING}, model="mine").problem(400)


@pytest.mark.parametrize(
    ("files", "fields", "words"),
    [
        ({}, {"model": "sc"}, "no input file"),
        ({"my.cat": LAX, "none.tgz": tar_gz({"README": "x"})}, {}, "no input file"),
        (SUITE, {"model": "tso"}, "no model 'tso'"),
        (SUITE, {"model": "absent.cat"}, "no model 'absent.cat'"),
        (SUITE, {"model": "sc,sc"}, "twice"),
        (SUITE, {"model": "sc,"}, "empty"),
        (SUITE, {"timeout": "soon"}, "timeout must be"),
        (SUITE, {"colour": "red"}, "no option 'colour'"),
        (SUITE, {"no_cache": "maybe"}, "no-cache"),
        (SUITE, {"label": "bare"}, "KEY=VALUE"),
        (SUITE, {"label": "a=\0"}, "not UTF-8 text"),
        ({}, {"file": PASSING}, "no filename"),
    ],
)
def test_a_bad_form_is_refused(server, files, fields, words):
    assert words in server.upload(files, **fields).problem(400)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"files": [', "not JSON"),
        ("[" * 5000, "not JSON"),
        ("[]", "JSON object"),
        ("{}", "no input file"),
        ('{"file": []}', "no 'file'"),
        ('{"files": [{"name": "a.litmus"}]}', "files[0]"),
        ('{"files": [{"name": "a\\u0000.litmus", "content": ""}]}', "NUL"),
        ('{"files": [{"name": "a.zip", "content": "*", "encoding": "base64"}]}', "base64"),
        ('{"models": "sc"}', "array"),
        ('{"options": {"bound": -1}}', "bound must be"),
        ('{"labels": {"a": 1}}', "label"),
    ],
)
def test_bad_json_is_refused(server, body, words):
    answer = server.request("POST", "/v1/jobs", body, {"Content-Type": "application/json"})
    assert words in answer.problem(400)


def test_bad_requests_get_problem_documents(server):
    job = f"/v1/jobs/{server.submit({'a.litmus': PASSING})}"
    for path, status, words in [
        ("/v2/jobs", 404, "no route"),
        ("/v1/jobs/17", 404, "no job"),
        ("/v1/models/%ff", 400, "UTF-8"),
        (f"{job}%00/results", 400, "NUL"),
        (f"{job}?wait=-1", 400, "wait"),
        (f"{job}?wait=nan", 400, "wait"),
        (f"{job}/results?limit=0", 400, "limit"),
        (f"{job}/results?after=x", 400, "after"),
        (f"{job}/results?status=good", 400, "status"),
        (f"{job}/results?staus=fail", 400, "staus"),
        (f"{job}/results?model=%ff", 400, "UTF-8"),
        (f"{job}/results?model=sc&model=rc11", 400, "twice"),
        ("/v1/jobs?state=over", 400, "state"),
    ]:
        assert words in server.request("GET", path).problem(status), path
    wrong_method = server.request("PUT", "/v1/jobs")
    assert wrong_method.problem(405) and wrong_method.headers["Allow"] == "POST, GET"
    assert "Content-Type" in server.request("POST", "/v1/jobs", "a=b").problem(415)
    cut = form(SUITE, {})[:-40]
    assert "cut short" in server.request("POST", "/v1/jobs", cut, FORM_TYPE).problem(400)


def test_an_abandoned_upload_makes_no_job(server):
    before = server.get("/v1/jobs", limit=1)["jobs"][:1]
    body = form(SUITE, {})
    connection = http.client.HTTPConnection(server.address)
    headers = FORM_TYPE | {"Content-Length": str(len(body))}
    connection.request("POST", "/v1/jobs", body[:-100], headers)
    connection.sock.shutdown(socket.SHUT_WR)
    assert connection.sock.recv(100) == b""
    connection.close()
    assert [job["id"] for job in server.get("/v1/jobs", limit=1)["jobs"]] == [
        job["id"] for job in before
    ]


def test_limits_are_named_when_they_refuse(lab, database):
    limits = {"max-upload-mib": 3, "max-file-mib": 1, "max-unpacked-mib": 4, "max-files": 6}
    server = lab.server("--database", database, *(f"--{k}={v}" for k, v in limits.items()))
    mib = 1 << 20
    job = server.run({"fits.litmus": PASSING.ljust(mib), "over.litmus": PASSING.ljust(mib + 1)})
    fits, over = server.results(job)
    assert fits["status"] == "pass" and "max-file-mib" in over["error"]["message"]
    many = {f"{n}.litmus": PASSING for n in range(7)}
    assert "max-files" in server.upload(many).problem(413)
    bomb = tar_gz(dict.fromkeys(list(many)[:5], " " * mib))
    assert "max-unpacked-mib" in server.upload({"bomb.tgz": bomb}).problem(413)
    many = {"files": [{"name": "a.litmus", "content": ""}] * 20000}
    assert "max-files" in server.request("POST", "/v1/jobs", many).problem(413)
    declared = FORM_TYPE | {"Content-Length": str(1 << 40)}
    assert "max-upload-mib" in server.request("POST", "/v1/jobs", None, declared).problem(413)
    chunks = iter([form({"big.litmus": " " * (4 * mib)}, {})])
    assert "max-upload-mib" in server.request("POST", "/v1/jobs", chunks, FORM_TYPE).problem(413)
    assert len(server.get("/v1/jobs")["jobs"]) == 1


def test_the_service_describes_itself(server):
    assert server.get("/healthz") == server.get("/readyz") == {"status": "ok"}
    index = server.get("/v1/capabilities")
    assert index["broker"] == server.broker
    [worker] = eventually(lambda: server.get("/v1/workers")["workers"])
    assert (worker["threads"], worker["build"]) == (2, index["build"])


def test_the_manuals_queries_agree_with_the_api(server):
    job = server.run(EXAMPLES, model="opencl,opencl-paa")
    manual = (ROOT / "docs/service/database.md").read_text()
    gained, tallies, racy = (
        server.sql(query.replace(":'job'", f"'{job['id']}'"))
        for query in re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    )
    diffs, results = server.diffs(job), server.results(job)
    expected = [
        (diff["file"], only["state"], only["forbidden_by"])
        for diff in diffs
        for only in diff["only"]["opencl-paa"]
    ]
    assert sorted(gained, key=canonical) == sorted(expected, key=canonical) != []
    assert sorted(tallies) == sorted(
        (r["file"], r["model"], len(r["outcomes"]), r["executions"]) for r in results
    )
    assert sorted(racy) == sorted(
        {
            (r["file"], r["model"], finding["location"])
            for r in results
            for finding in r["findings"]
            if finding["kind"] == "data_race"
        }
    )
    assert racy
    stored = server.sql("SELECT result FROM results WHERE job = %s", job["id"])
    assert sorted((row[0] for row in stored), key=canonical) == sorted(results, key=canonical)


def test_the_views_take_results_of_every_status(server):
    job = server.run(SUITE, model="rc11,sc")
    for view in ("results", "outcomes", "findings", "diffs", "diff_outcomes"):
        assert server.sql(f"SELECT * FROM {view} WHERE job = %s", job["id"])


def canonical(value):
    return json.dumps(value, sort_keys=True)
