"""Long results and large requests, which the service handles in parts."""

import base64
import contextlib
import gzip
import http.client
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
import zmq

from generators.large_inputs import (
    LARGE_BUFFER,
    LONG_TESTS,
    begin,
    blocks_of,
    buffering_pairs,
    json_body,
    padded_test,
    store_buffering,
    zip_of,
)
from support.cli_samples import PASSING
from support.paths import RELEASES
from support.scripted_worker import ScriptedWorker, abridged_report, part
from support.service import eventually, tar_gz

JSON_TYPE = {"Content-Type": "application/json"}


def fetch(server, job, rest):
    return b"".join(blocks_of(begin(server, f"/v1/jobs/{job['id']}/{rest}"))).decode()


def untimed(report):
    return [line for line in report.split("\n") if not line.startswith("Time ")]


@pytest.fixture
def run(bin_dir, tmp_path, server):
    def one(command, *words, files=()):
        for name in files:
            (tmp_path / name).write_text(files[name])
        remote = ["--server", f"http://{server.address}"] if command != "check" else []
        program = [bin_dir / "phasecheck", command, *remote, *words, *files]
        done = subprocess.run(program, cwd=tmp_path, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.decode()

    return one


@pytest.mark.parametrize("kind", ["text", "json", "herd", "sarif", "csv", "dot"])
def test_long_results_read_as_they_do_locally(server, run, kind):
    words = ["--model", "rc11,sc", "--format", kind]
    local = untimed(run("check", *words, files=LONG_TESTS))
    assert untimed(run("submit", "--no-cache", *words, files=LONG_TESTS)) == local
    job = server.run(LONG_TESTS, model="rc11,sc", no_cache="true")
    assert untimed(fetch(server, job, f"report?format={kind}")) == local


def test_large_buffers_and_a_result_of_many_messages_arrive_whole(server, run):
    files = {"k.cl": LARGE_BUFFER, "sb.litmus": store_buffering(14)}
    words = ["--buffers", "--format", "json"]
    local = run("check", *words, files=files)
    assert run("submit", "--no-cache", *words, files=files) == local
    job = server.run(files, buffers="true", no_cache="true")
    assert server.report(job) == json.loads(local)
    assert job["bytes"] > 3_000_000
    assert ["buffers" in each for each in server.results(job, abridged="true")] == [False, False]


def test_an_abridged_page_says_what_it_omits_and_where_that_is(server):
    job = server.run({"a.litmus": buffering_pairs(5)}, model="rc11,sc", no_cache="true")
    other = server.run({"a.litmus": PASSING})
    [whole, short], [diff] = server.results(job), server.diffs(job)
    [file] = server.pages(f"/v1/jobs/{job['id']}/files", "files", abridged="true", detail="results")
    assert file["results"] == server.results(job, abridged="true")
    assert file["diffs"] == server.diffs(job, abridged="true")
    brief = file["results"][0]
    assert brief["outcomes"] == whole["outcomes"][:64] + whole["outcomes"][-1:]
    assert brief["omitted"] == {"outcomes": 1024 - 65, "observed": 0}
    assert file["results"][1] == short
    assert file["diffs"][0]["omitted"] == {"only": [1024 - 243 - 64, 0]}
    del whole["cached"]
    for abridged, expected in [(brief, whole), (file["diffs"][0], diff)]:
        rest = f"whole?id={abridged['whole']['id']}"
        text = fetch(server, job, rest)
        assert (json.loads(text), len(text)) == (expected, abridged["whole"]["bytes"])
        server.request("GET", f"/v1/jobs/{other['id']}/{rest}").problem(404)
    server.request("GET", f"/v1/jobs/{job['id']}/whole?id=zz").problem(404)
    server.request("GET", f"/v1/jobs/{job['id']}/results?abridged=1").problem(400)
    count = "SELECT count(*) FROM {} WHERE job = %s"
    assert server.sql(count.format("outcomes"), job["id"]) == [(1024 + 243,)]
    assert server.sql(count.format("diff_outcomes"), job["id"]) == [(1024 - 243,)]


def test_a_change_among_the_omitted_outcomes_is_noticed(server, run, tmp_path):
    """Each filter drops one outcome that no abridged list has, so the counts are equal."""

    def without(last):
        terms = " /\\ ".join(f"{n}:r0={int(n != last)}" for n in range(11))
        return {"a.litmus": store_buffering(11).replace("exists", f"filter (~({terms}))\nexists")}

    base, changed = server.run(without(9)), server.run(without(10))
    [one], [two] = (server.results(job, abridged="true") for job in (base, changed))
    assert (one["outcomes"], one["omitted"]) == (two["outcomes"], two["omitted"])
    assert "it has other outcomes: 2047" in fetch(server, changed, f"compare/{base['id']}")
    report = fetch(server, base, "report")
    (tmp_path / "base.json").write_text(report)
    (tmp_path / "sorted.json").write_text(json.dumps(json.loads(report), indent=1, sort_keys=True))
    for command, baseline in [
        ("check", "base.json"),
        ("submit", "sorted.json"),
        ("submit", base["id"]),
    ]:
        assert "other outcomes" in run(command, "--baseline", baseline, files=without(10))
        assert "other outcomes" not in run(command, "--baseline", baseline, files=without(9))


def test_short_reports_read_no_parts_and_a_cut_answer_looks_cut(server):
    job = server.run({"cut.litmus": buffering_pairs(5)})
    short = [f"report?format={kind}" for kind in ("text", "junit", "sarif", "csv", "dot")]
    before = [fetch(server, job, rest) for rest in short]
    [result] = server.results(job, abridged="true")
    lose = "DELETE FROM document_parts WHERE whole = decode(%s, 'hex') AND start > 0"
    server.sql(lose, result["whole"]["id"])
    assert [fetch(server, job, rest) for rest in short] == before
    for rest in ("report?format=json", "results"):
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            fetch(server, job, rest)
    server.request("GET", f"/v1/jobs/{job['id']}/report?format=herd").problem(503)


def test_a_report_that_lost_a_part_runs_again_and_no_part_is_left_behind(lab):
    server = lab.server("--workers", 0, "--lease", 3)
    context = zmq.Context()
    lab.cleanup.callback(context.destroy, linger=0)
    worker = ScriptedWorker(context, server.broker, "worker")

    def count_parts():
        query = "SELECT (SELECT count(*) FROM arriving_parts), count(*) FROM document_parts"
        return server.sql(query)[0]

    job = {"id": server.submit({"a.litmus": PASSING})}
    text = '{"name":"é"}'.encode()
    _, [first] = worker.sync(wanted=1)
    report = abridged_report(first, b'{"name":"x"}', len(text))
    assert worker.sync(reports=[part(first, 0, text[:10]), report])[0] == [first]
    assert server.job(job["id"])["done"] == 0
    [second] = eventually(lambda: worker.sync(wanted=1)[1])
    worker.sync(reports=[part(second, 0, text[:10])] * 2 + [part(first, 10, b"old")])
    report = abridged_report(second, b'{"name":"x"}', len(text))
    worker.sync(reports=[part(second, 10, text[10:]), report])
    assert server.results(job) == [{"name": "é", "cached": False}]
    assert count_parts()[1] == 2
    server.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
    eventually(lambda: count_parts() == (0, 0))


def test_the_long_results_of_the_last_release_migrate_to_what_a_worker_makes(lab, database):
    dump = gzip.decompress((RELEASES / "schema-4-long.sql.gz").read_bytes())
    psql = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", database]
    subprocess.run(psql, input=dump, check=True, capture_output=True)
    then = json.loads(gzip.decompress((RELEASES / "schema-4-long.json.gz").read_bytes()))
    server = lab.server("--database", database).using(then["token"])
    [old] = server.pages("/v1/jobs", "jobs", label="long=lists")
    new = server.run(LONG_TESTS, model="rc11,sc", no_cache="true")

    def long_lists(job):
        entries = server.results(job, abridged="true") + server.diffs(job, abridged="true")
        return [[each.get(key) for key in ("outcomes", "only", "omitted")] for each in entries]

    assert long_lists(old) == long_lists(new)
    assert sum(omitted is not None for *_, omitted in long_lists(old)) == 4
    for kind in ("text", "herd", "csv"):
        reports = [server.get(f"/v1/jobs/{job['id']}/report", format=kind) for job in (old, new)]
        assert reports[0] == reports[1]
    assert server.get(f"/v1/jobs/{old['id']}/report")["results"] == server.results(old)
    assert server.get(f"/v1/jobs/{new['id']}/compare/{old['id']}")["exit_code"] == 0


def stored_files(server, body):
    job = server.request("POST", "/v1/jobs", body, JSON_TYPE).expect(202)
    server.request("POST", f"/v1/jobs/{job['id']}/cancel").expect(200)
    files = server.pages(f"/v1/jobs/{job['id']}/files", "files", detail="sources", limit=1000)
    return {
        file["file"]: base64.b64decode(file["content"]) if "encoding" in file else file["content"]
        for file in files
    }


def test_a_json_body_gives_the_same_files_at_any_size(server):
    rng = random.Random(1)
    for size in (0, 1, 12_287, 12_288, 40_000, 400_000):
        text = "".join(rng.choices('ab \n\t"\\/\x01é€😀', k=size))
        files = {"a.litmus": text, "b.litmus": b"\xff" + rng.randbytes(size)}
        encoded = base64.encodebytes(files["b.litmus"]).decode()
        entries = [
            {"content": text, "name": "a.litmus"},
            {"content": encoded, "encoding": "base64", "name": "b.litmus"},
        ]
        for is_escaped in (True, False):
            body = json.dumps({"files": entries}, ensure_ascii=is_escaped, indent=1)
            assert stored_files(server, body.encode()) == files


@pytest.mark.parametrize(("count", "size"), [(300, 0), (10_001, 0), (3, 100_000), (3, 1_100_000)])
def test_a_small_archive_may_hold_much(server, count, size):
    files = {f"{n}.litmus": padded_test(size, n) for n in range(count)}
    assert stored_files(server, json_body([("a.tar.gz", tar_gz(files))])) == files


@pytest.mark.release_only
def test_zips_of_many_files_take_little_memory_for_each(lab, database):
    """The job is refused once its archive is unpacked, which spares the time of storing it."""
    server = lab.server("--database", database, "--workers", 0)
    count = 120_000
    files = {"a.zip": zip_of((f"{n}.{('cl', 'cu', 'litmus')[n % 3]}", "C") for n in range(count))}
    before = server.memory_mib("VmHWM")
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda _: server.upload(files, model="absent"), range(3))
        assert all("no model 'absent'" in each.problem(400) for each in answers)
    assert (server.memory_mib("VmHWM") - before) * 2**20 < 256 * count


@pytest.mark.release_only
def test_a_long_zip_directory_is_not_held_whole(lab, database):
    """Its records all name one entry, so no limit on files stops it."""
    server = lab.server("--database", database, "--workers", 0)
    files = {"a.zip": zip_of([("a.litmus", PASSING)], lambda records: records * 300_000)}
    before = server.memory_mib("VmHWM")
    assert server.upload(files).expect(202)["tasks"] == 1
    assert server.memory_mib("VmHWM") - before < 16


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"files": [\n {"name": "a", "content": "\xc3\xa9\xff"}]}', 400, "line 2, column 29"),
        (b'{"files": [{"name": "a", "content": "\\ud800"}]}', 400, "wrong escape"),
        (b'{"files": [{"name": "a", "content": "x', 400, "ends within a string"),
        (b'{"files": [{"name": "a", "content": "", "content": ""}]}', 400, "duplicate"),
        (b'{"files": [], "files": []}', 400, "duplicate"),
        (b'{"files": [{"name": "a", "content": ""},]}', 400, "not JSON"),
        (b'{"files": [7]}', 400, "files[0] must have"),
        (b'{"files": []} {}', 400, "not JSON"),
        (b"", 400, "not JSON"),
        (b'{"files": [{"name": "a", "encoding": "base64", "content": "QQ==QQ=="}]}', 400, "base64"),
        (json_body([], labels={"a": "b" * 600_000}), 413, "'labels' is too large"),
        (b'{"files": ' + b"[" * 100_000, 413, "too large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_json_body_is_refused_with_its_reason(server, body, status, words):
    assert words in server.request("POST", "/v1/jobs", body, JSON_TYPE).problem(status)


def test_large_uploads_wait_their_turn_while_small_requests_pass(lab):
    """One upload is kept from ending by a lock. Of twelve connections, nine may wait."""
    server = lab.server("--workers", 0, "--max-connections", 12)
    job = server.submit({"a.litmus": PASSING})
    body = json_body([("large.litmus", padded_test(4 << 20))])
    blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'sources'::regclass"
    with server.conninfo() as conninfo:
        blocker = psycopg2.connect(conninfo)
    with ThreadPoolExecutor(11) as pool, contextlib.closing(blocker):
        blocker.cursor().execute("LOCK sources IN SHARE MODE")

        def post():
            return pool.submit(server.request, "POST", "/v1/jobs", body, JSON_TYPE)

        posts = [post()]
        eventually(lambda: server.sql(blocked) == [(1,)])
        posts += [post() for _ in range(10)]
        refused = eventually(lambda: next((each for each in posts if each.done()), None))
        assert "request-memory-mib" in refused.result().problem(503)
        assert refused.result().headers["Retry-After"] == "1"
        assert server.sql(blocked) == [(1,)]
        assert len(server.pages(f"/v1/jobs/{job}/files", "files", detail="sources")) == 1
    assert sorted(each.result().status for each in posts) == [202] * 10 + [503]


def test_the_client_retries_an_upload_for_which_there_is_no_room_yet(lab, database, tmp_path):
    """The body that stalls is small, and so is never the one that is refused."""
    server = lab.server("--database", database, "--max-bodies-mib", 1)
    noise = random.Random(1).randbytes(1_000_000).hex()
    (tmp_path / "a.litmus").write_text(f"{padded_test(0)}(* {noise} *)\n")
    command = [lab.bin_dir / "phasecheck", "submit", "--server", f"http://{server.address}"]
    body = json_body([("a.litmus", padded_test(1_000_000))])
    with contextlib.closing(http.client.HTTPConnection(server.address)) as slow:
        slow.request("POST", "/v1/jobs", b" " * 250_000, JSON_TYPE | {"Content-Length": "9999999"})
        eventually(lambda: server.request("POST", "/v1/jobs", body, JSON_TYPE).status == 503)
        server.submit({"small.litmus": PASSING})
        client = subprocess.Popen([*command, tmp_path / "a.litmus"], stderr=subprocess.PIPE)
        assert b"max-bodies-mib; trying again" in client.stderr.readline()
    client.communicate()
    assert client.returncode == 0


def test_a_model_is_compiled_within_the_memory_of_its_request(lab, database):
    server = lab.server("--database", database, "--workers", 0)

    def store(definitions):
        text = '"m"\n' + f"let f(x) = {'|'.join('x' * 100)}\n" * definitions + "acyclic po as order"
        return server.request("POST", "/v1/models", {"name": "m", "content": text})

    assert store(500).expect(201)["axioms"] == ["order"]
    assert "compiling the model takes more than 40 MiB" in store(10000).problem(413)


def test_a_stored_model_cannot_swell_the_list_of_models(server):
    model = {"name": "m", "content": f'"{"t" * 70000}"\nacyclic po as order'}
    assert "more than 64 KiB" in server.request("POST", "/v1/models", model).problem(413)


def test_a_page_of_large_jobs_is_short_and_the_next_has_the_rest(lab, database):
    server = lab.server("--database", database, "--workers", 0)
    labels = {f"key-{n}": "\x01" * 1000 for n in range(64)}
    body = {"files": [{"name": "a.litmus", "content": PASSING}], "labels": labels}
    ids = [server.request("POST", "/v1/jobs", body).expect(202)["id"] for _ in range(50)]
    assert 0 < len(server.get("/v1/jobs")["jobs"]) < len(ids)
    assert [job["id"] for job in server.pages("/v1/jobs", "jobs")] == ids[::-1]


def test_headers_of_many_batches_are_served_whole_and_quoted(server, run):
    headers = {f"{n}.h": f"// {n}\n" * (100000 if n % 100 == 0 else 1) for n in range(250)}
    headers["z.h"] = (
        "// \x01" + "\x01" * 200 + "\nvoid put(global int *x) { *x = get_global_id(0); }\n"
    )
    kernel = "// @Launch: global=2 local=2\n// @Input: x = zeros(1)\n"
    kernel += "".join(f'#include "{name}"\n' for name in headers)
    files = {"k.cl": kernel + "kernel void k(global int *x) { put(x); }\n"} | headers
    job = server.run(files)
    served = {each["file"]: each for each in server.get(f"/v1/jobs/{job['id']}/support")["files"]}
    assert base64.b64decode(served.pop("z.h")["content"]).decode() == headers.pop("z.h")
    assert {name: each["content"] for name, each in served.items()} == headers
    report = fetch(server, job, "report?format=text")
    assert "void put(global int *x)" in report and report == run("fetch", job["id"])


def test_outcomes_of_very_many_terms_are_abridged_to_fewer_rows(server, run):
    names = [f"v{n}" for n in range(1016)]
    text = buffering_pairs(4).replace("{}", "{" + "".join(f"[{name}]=0; " for name in names) + "}")
    files = {"wide.litmus": text.replace("exists", f"locations [{'; '.join(names)}]\nexists")}
    job = server.run(files, model="rc11,sc")
    [brief, _], [diff] = server.results(job, abridged="true"), server.diffs(job, abridged="true")
    assert [row["satisfies"] for row in brief["outcomes"]] == [False] * 8 + [True]
    assert (brief["omitted"]["outcomes"], diff["omitted"]) == (256 - 9, {"only": [175 - 8, 0]})
    for kind in "text", "json", "herd":
        local = untimed(run("check", "--model", "rc11,sc", "--format", kind, files=files))
        assert untimed(fetch(server, job, f"report?format={kind}")) == local


def test_the_names_of_an_upload_are_bounded(lab, database):
    server = lab.server("--database", database, "--workers", 0, "--max-file-mib", 1)

    def named(count, length):
        return {f"{n}.litmus".rjust(length, "x"): "C" for n in range(count)}

    for pack in dict, lambda files: {"a.tar.gz": tar_gz(files)}:
        assert server.upload(pack(named(250, 4095))).expect(202)["tasks"] == 250
        assert "more than 4095 bytes" in server.upload(pack(named(1, 4096))).problem(413)
        assert "max-file-mib" in server.upload(pack(named(300, 4095))).problem(413)


def test_the_error_messages_of_a_bundle_are_bounded(lab, database):
    server = lab.server("--database", database, "--workers", 0, "--max-file-mib", 1)

    def upload(messages):
        records = "".join(f"p 1 8 {len(text)}\na.litmus{text}" for text in messages)
        packed = f"phasecheck bundle 1\n{records}e 0 0 0\n".encode()
        return server.upload({"a.pcbundle": gzip.compress(packed)})

    assert upload(["unreadable"] * 3000).expect(202)["tasks"] == 3000
    assert "different error messages" in upload(map(str, range(3000))).problem(413)
