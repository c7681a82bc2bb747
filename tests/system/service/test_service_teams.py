"""Jobs, stored models and reused results stay within a team."""

import contextlib
import gzip
import hashlib
import http.client
import json
import subprocess
import uuid

import pytest

from support.cli_samples import PASSING, RACY
from support.paths import RELEASES
from support.service import FORM_TYPE, form

ONE = {"a.litmus": PASSING}


@pytest.fixture
def holder(admin, start):
    """Makes a token, and gives the one server as its holder sees it."""
    admin("token", "create", "first")
    service = start()
    return lambda name, *flags: service.using(admin("token", "create", name, *flags))


def operations(api, parameter):
    return [
        (method.upper(), path)
        for path, methods in api["paths"].items()
        for method in methods
        if parameter in path
    ]


def ids_of(client, **query):
    ids = {job["id"] for job in client.pages("/v1/jobs", "jobs", limit=1, **query)}
    assert client.get("/v1/jobs/count", **query)["total"] == len(ids)
    return ids


@pytest.mark.parametrize(
    "outsider",
    [("--team", "blue", "--role", "admin"), ("--team", "blue", "--reader"), ("--team", "red")],
    ids=["another team's admin", "another team's reader", "a teammate who is no reader"],
)
def test_a_hidden_job_is_a_missing_job_on_every_route(holder, outsider):
    owner, other = holder("owner", "--team", "red"), holder("other", *outsider)
    hidden = owner.run({"secret.litmus": RACY}, model="rc11,sc", label="branch=secret")
    own, missing = other.run(ONE)["id"], str(uuid.uuid4())
    api = other.get("/v1/openapi.json")
    asked = [(method, path, "id") for method, path in operations(api, "{id}")]
    asked += [(method, path, "base") for method, path in operations(api, "{base}")]
    assert len(asked) > 12
    for method, path, place in asked:
        names = {"id": own, "base": own}
        answers = [
            other.request(method, path.format(**names | {place: job})).problem(404).replace(job, "")
            for job in (hidden["id"], hidden["id"].upper(), missing)
        ]
        assert len(set(answers)) == 1, path
    assert other.request("GET", f"/v1/jobs/{hidden['id']}?wait=600").problem(404)
    assert owner.job(hidden["id"]) == hidden

    assert ids_of(other) == {own}
    for query in [{"label": "branch=secret"}, {"search": "secret"}, {"search": hidden["id"]}]:
        assert (ids_of(owner, **query), ids_of(other, **query)) == ({hidden["id"]}, set())
    for path, methods in api["paths"].items():
        if "get" in methods and "{" not in path:
            answer = str(other.get(path))
            assert hidden["id"] not in answer and "secret.litmus" not in answer, path


def test_readers_see_their_team_and_only_owners_and_admins_change_a_job(holder, admin):
    ci = holder("ci", "--team", "red")
    job = ci.run(ONE)
    path = f"/v1/jobs/{job['id']}"
    reader = holder("reader", "--reader", "--team", "red")
    viewer = holder("viewer", "--team", "red", "--role", "read")
    boss = holder("boss", "--team", "red", "--role", "admin")
    assert job["team"] == "red"
    for client in (reader, viewer, boss):
        assert client.job(job["id"]) == job and ids_of(client) == {job["id"]}
        assert client.get(f"{path}/files", detail="sources")["files"][0]["content"] == PASSING
    assert "owner or an admin" in reader.request("DELETE", path).problem(403)
    boss.request("DELETE", path).expect(204)

    caller = {"name": "ci", "role": "submit", "team": "red", "reader": False}
    assert ci.get("/v1/capabilities")["caller"] == caller
    listed = {line.split()[0]: line.split()[1:5] for line in admin("token", "list").splitlines()}
    assert listed["ci"] == ["team", "red", "submit", "own"]
    assert listed["reader"] == ["team", "red", "submit", "reader"]
    assert listed["first"] == ["team", "default", "submit", "own"]
    assert "a team's name" in admin("token", "create", "x", "--team", "a b", status=2)
    assert "takes no value" in admin("token", "create", "x", "--reader=no", status=2)


def test_each_team_has_its_own_stored_models(holder):
    red, blue = (holder(team, "--team", team, "--role", "admin") for team in ("red", "blue"))
    texts = {red: "acyclic po | rf as red\n", blue: "acyclic po | co as blue\n"}
    red.request("POST", "/v1/models", {"name": "ours", "content": texts[red]}).expect(201)
    for method, path in operations(blue.get("/v1/openapi.json"), "/models/{name}"):
        assert blue.request(method, path.format(name="ours")).problem(404)
    assert "ours" not in [model["name"] for model in blue.get("/v1/models")["models"]]
    assert "no model 'ours'" in blue.upload(ONE, model="ours").problem(400)

    blue.request("POST", "/v1/models", {"name": "ours", "content": texts[blue]}).expect(201)
    for client, text in texts.items():
        assert client.get("/v1/models/ours")["content"] == text
        [used] = client.get(f"/v1/jobs/{client.submit(ONE, model='ours')}/support")["files"]
        assert used["content"] == text
    blue.request("DELETE", "/v1/models/ours").expect(204)
    assert red.get("/v1/models/ours")["content"] == texts[red]


@pytest.mark.parametrize(
    ("files", "options"),
    [({"a.litmus": PASSING, "b.litmus": RACY}, {}), ({}, {"generator": "cycles", "count": 2})],
)
def test_results_are_reused_within_a_team_only(holder, files, options):
    for team in ("red", "default", "blue"):
        first, second = (holder(f"{team}{n}", "--team", team) for n in range(2))
        assert first.run(files, **options)["cached"] == 0
        whole = second.upload(files, **options).expect(202)
        assert (whole["state"], whole["cached"]) == ("done", 2)
        if files:
            assert second.run(files | {"c.litmus": PASSING})["cached"] == 2


def test_teams_share_no_stored_file(holder, server, database):
    """A file that is stored already is accepted sooner, which another team could measure."""
    for team in ("red", "default", "blue"):
        holder(team, "--team", team).submit(ONE)
    rows = server.sql("SELECT hash FROM sources", database=database.rpartition("=")[2])
    hashes = [bytes(each) for (each,) in rows]
    assert len(hashes) == 3 and hashlib.sha256(PASSING.encode()).digest() in hashes


def test_a_name_that_moves_to_another_team_leaves_its_jobs_behind(holder, admin):
    def again(*flags):
        admin("token", "revoke", "ci")
        return holder("ci", *flags)

    keyed = ("POST", "/v1/jobs", form(ONE, {}), FORM_TYPE | {"Idempotency-Key": "same"})
    old = holder("ci", "--team", "red").request(*keyed).expect(202)["id"]
    assert "already" in admin("token", "create", "ci", "--team", "blue", status=2)
    assert ids_of(again()) == {old}

    moved = again("--team", "blue", "--role", "admin")
    assert ids_of(moved) == set() and moved.request("DELETE", f"/v1/jobs/{old}").problem(404)
    new = moved.request(*keyed).expect(202)
    assert new["id"] != old and new["cached"] == 0
    assert ids_of(again()) == {new["id"]}
    assert ids_of(again("--team", "red")) == {old}


def test_the_last_release_migrates_into_one_team_and_keeps_its_rights(database, admin, start):
    then = json.loads(gzip.decompress((RELEASES / "schema-4.json.gz").read_bytes()))
    more = f"""
        INSERT INTO public.tokens (name, hash, role, rate, max_queued, max_stored_mib)
        VALUES ('ci', sha256('old secret'), 'submit', 6000, 100, 100);
        UPDATE public.jobs SET owner = 0 WHERE id = '{then["unfinished"]}';"""
    script = gzip.decompress((RELEASES / "schema-4.sql.gz").read_bytes()) + more.encode()
    psql = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", database]
    subprocess.run(psql, input=script, check=True, capture_output=True)
    service = start()
    keeper, ci = service.using(then["token"]), service.using("old secret")
    outsider = service.using(admin("token", "create", "new", "--team", "blue", "--role", "admin"))
    for path in then["answers"]:
        assert ci.get(path) == keeper.get(path)
        assert outsider.request("GET", path).problem(404)
    ownerless = ci.wait(then["unfinished"])
    assert (ownerless["owner"], ownerless["team"]) == (None, "default")
    assert len(ids_of(ci)) == 4 and ids_of(outsider) == set()

    # The keys of these two tasks were made by the last release.
    files = {"x.litmus": PASSING, "y.litmus": RACY}
    assert ci.run(files, priority=100)["cached"] == 2
    assert outsider.run(files)["cached"] == 0


def test_a_revoked_token_hears_no_more_on_requests_that_are_open(admin, start):
    service = start("--workers", 0)
    chief = service.using(admin("token", "create", "chief", "--role", "admin"))
    bearer = {"Authorization": "Bearer " + admin("token", "create", "leaver", "--role", "read")}
    job_id = chief.submit({"a.litmus": PASSING})
    with contextlib.ExitStack() as stack:
        waiting, listening = (
            stack.enter_context(contextlib.closing(http.client.HTTPConnection(service.address)))
            for _ in range(2)
        )
        waiting.request("GET", f"/v1/jobs/{job_id}?wait=600", headers=bearer)
        listening.request("GET", f"/v1/jobs/{job_id}/events", headers=bearer)
        events = listening.getresponse()
        assert events.readline() == b"event: progress\n"
        admin("token", "revoke", "leaver")
        chief.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)
        assert b"cancelled" not in events.read()
        assert waiting.getresponse().status == 401
