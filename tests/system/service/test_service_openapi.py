"""Real answers are validated by /v1/openapi.json, and pages of files agree with the results."""

import http.client
import json
import re

import jsonschema
import pytest

from generators.large_inputs import buffering_pairs
from support.cli_samples import BROKEN, LOOPING, PASSING, RACY, STORE_BUFFERING, readers
from support.paths import ROOT
from support.proof_samples import pitched, proved, racy
from support.service import FORM_TYPE, form

SUITE = {
    "a.litmus": PASSING,
    "b.litmus": BROKEN,
    "l.litmus": LOOPING,
    "Race.litmus": RACY,
    "sb.litmus": STORE_BUFFERING,
}
EXAMPLES = {path.name: path.read_bytes() for path in (ROOT / "docs/examples").glob("*.*")}


def closed(schema):
    """Forbids further members in a schema, so that an undocumented member fails the test."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return (
        inner | {"additionalProperties": False}
        if "required" in schema and "properties" in schema
        else inner
    )


def test_the_description_has_every_route_and_parameter(server):
    api = server.get("/v1/openapi.json")
    table = (ROOT / "server/http/router.c").read_text()
    routed = {
        (method.lower(), path): set(re.findall(r'"(\w+)"', rest))
        for method, path, rest in re.findall(r'\{"([A-Z]+)",\s+"(/[^"]*)",([^}]*)\}', table)
    }
    described = {}
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            parameters = [
                api["components"]["parameters"][each["$ref"].rpartition("/")[2]]
                for each in operation.get("parameters", [])
            ]
            described[method, re.sub(r"{\w+}", "*", path)] = {
                each["name"] for each in parameters if each["in"] == "query"
            }
    assert described == routed


@pytest.mark.release_only
def test_real_answers_fit_the_description(server):
    api = closed(server.get("/v1/openapi.json"))
    tried = set()

    def ask(method, path, *rest, query="", **names):
        answer = server.request(method, path.format(**names) + query, *rest)
        responses = api["paths"][path][method.lower()]["responses"]
        promised = (
            responses[str(answer.status)]
            if answer.status < 400
            else api["components"]["responses"]["Problem"]
        )
        if answer.status != 204:
            schema = promised["content"][answer.headers["Content-Type"].partition(";")[0]].get(
                "schema", {}
            )
            jsonschema.Draft202012Validator(schema | {"components": api["components"]}).validate(
                answer.json
            )
        tried.add((method.lower(), path, answer.status < 400))
        return answer.json

    fields = {
        "model": "opencl-paa,opencl,release-acquire.cat",
        "label": "a=b",
        "buffers": "true",
        "timeout": 9,
    }
    job = ask("POST", "/v1/jobs", form(SUITE | EXAMPLES, fields), FORM_TYPE)["id"]
    base = server.run(SUITE | {"gone.litmus": RACY}, model="opencl-paa")["id"]
    server.wait(job)
    for _ in range(2):
        ask("POST", "/v1/models", {"name": "app.js", "content": "acyclic po"})
    for path, methods in api["paths"].items():
        if "get" in methods:
            ask(
                "GET",
                path,
                id=job,
                base=base,
                name="store-buffering.litmus" if "examples" in path else "app.js",
            )
            ask("GET", path, id=job, base=base, name="x", query="?wrong=1")
    for name in server.get("/v1/capabilities")["formats"]:
        ask("GET", "/v1/jobs/{id}/report", id=job, query=f"?format={name}")
    ask("GET", "/v1/jobs/{id}/files", id=job, query="?detail=sources")
    for files, options in [
        ({}, {"model": "opencl,sc", "search": "true", "size": 2, "count": 0}),
        ({"open.cl": proved() + pitched() + racy()}, {}),
        ({"a.litmus": PASSING, "b.litmus": RACY}, {"before": "a.litmus"}),
        ({"k.cl": EXAMPLES["restrict-across-barrier.cl"]}, {"passes": "mem2reg,gvn"}),
    ]:
        other = server.run(files, **options)["id"]
        ask("GET", "/v1/jobs/{id}/files", id=other, query="?detail=sources")
        ask("GET", "/v1/jobs/{id}/report", id=other, query="?format=json")
    long = server.run({"long.litmus": buffering_pairs(5)}, model="rc11,sc")["id"]
    for part in ("files", "results", "diffs"):
        page = ask("GET", f"/v1/jobs/{{id}}/{part}", id=long, query="?abridged=true")
    ask("GET", "/v1/jobs/{id}/whole", id=long, query=f"?id={page['diffs'][0]['whole']['id']}")
    ask("POST", "/v1/jobs/{id}/cancel", id=job)
    ask("DELETE", "/v1/jobs/{id}", id=job)
    ask("DELETE", "/v1/models/{name}", name="app.js")
    assert tried >= {
        (method, path, True) for path, methods in api["paths"].items() for method in methods
    }


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, list(SUITE)),
        ({"status": "pass"}, ["a.litmus", "sb.litmus"]),
        ({"status": "pass", "same": "true", "model": "sc"}, ["a.litmus"]),
        ({"finding": "data_race"}, ["Race.litmus"]),
        ({"same": "null"}, ["b.litmus", "l.litmus"]),
        ({"axiom": "SC"}, ["sb.litmus"]),
        ({"search": "rACE"}, ["Race.litmus"]),
        ({"search": "b.", "status": "error"}, ["b.litmus"]),
        ({"search": "%"}, []),
    ],
)
def test_files_are_filtered_and_paged(server, query, names):
    job = server.run(SUITE, model="rc11,sc")
    files = server.pages(f"/v1/jobs/{job['id']}/files", "files", limit=1, detail="sources", **query)
    assert [(file["file"], file["content"]) for file in files] == [
        (name, SUITE[name]) for name in names
    ]
    results = [result for result in server.results(job) if result["file"] in names]
    assert [result for file in files for result in file["results"]] == results
    assert server.get(f"/v1/jobs/{job['id']}/axioms") == {
        "axioms": [{"axiom": "SC", "differences": 1}]
    }


def test_events_follow_a_job_and_reports_wait_for_its_end(server):
    job = server.submit({"a.litmus": PASSING, "slow.litmus": readers(40)}, timeout=600)
    for part in ("report", f"compare/{job}"):
        assert "has not ended" in server.request("GET", f"/v1/jobs/{job}/{part}").problem(409)
    link = http.client.HTTPConnection(server.address)
    link.request("GET", f"/v1/jobs/{job}/events")
    stream = link.getresponse()
    while not (
        (line := stream.readline()).startswith(b"data:") and json.loads(line[5:])["done"] == 1
    ):
        assert line
    cancelled = server.request("POST", f"/v1/jobs/{job}/cancel").expect(200)
    assert json.loads(stream.read().partition(b"event: end\ndata:")[2]) == cancelled
    link.close()
