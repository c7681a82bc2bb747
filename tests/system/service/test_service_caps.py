"""What a job may ask for: a task's time and memory, and its priority."""

import pytest

from support.cli_samples import PASSING, RACY, readers, write_files

ONE = {"a.litmus": PASSING}
KINDS = {
    "check": (ONE, {}),
    "laws": ({}, {"law": "all", "model": "sc"}),
    "search": ({}, {"search": "true", "model": "sc,rc11"}),
    "suite": ({}, {"generator": "cycles"}),
    "refinement": (ONE | {"b.litmus": RACY}, {"before": "a.litmus"}),
    "device": (ONE, {"device": "any"}),
}


@pytest.mark.parametrize(
    ("option", "setting", "most"),
    [("timeout", "max-timeout", 3600), ("memory", "max-memory-mib", 16384)],
)
def test_by_default_a_task_is_capped_however_it_asks(server, option, setting, most):
    as_json = {"files": [{"name": "a.litmus", "content": PASSING}], "options": {option: most + 1}}
    for answer in [
        server.upload(ONE, **{option: 10_000_000}),
        server.upload(ONE, options=f'{{"{option}": "{most + 1}"}}'),
        server.request("POST", "/v1/jobs", as_json),
    ]:
        assert setting in answer.problem(413) and f"at most {most} " in answer.problem(413)
    assert server.run(ONE, **{option: most})["options"][option] == most
    assert server.get("/v1/capabilities")["limits"][setting] == most


def test_low_caps_lower_the_defaults_of_every_kind_of_job(start):
    service = start("--max-timeout", 5, "--max-memory-mib", 100, "--workers", 0)
    for kind, (files, fields) in KINDS.items():
        assert "max-timeout" in service.upload(files, **fields, timeout=5.5).problem(413), kind
        assert "max-memory-mib" in service.upload(files, **fields, memory=4096).problem(413), kind
        options = service.upload(files, **fields).expect(202)["options"]
        assert (options["timeout"], options["memory"]) == (5, 100), kind
    assert service.get("/v1/jobs/count")["total"] == len(KINDS)
    shown = {each["name"]: each["default"] for each in service.get("/v1/capabilities")["options"]}
    assert (shown["timeout"], shown["memory"]) == ("5", "100")


def test_the_client_gets_the_lowered_defaults_and_tells_of_a_refusal(start, phasecheck, tmp_path):
    service = start("--max-timeout", 1, "--max-memory-mib", 500)
    write_files(tmp_path, {"endless.litmus": readers(40)})
    words = ["submit", "--server", f"http://{service.address}", "endless.litmus"]
    cut = phasecheck.run(*words, cwd=tmp_path)
    assert cut.returncode == 3 and "1 s" in cut.stdout, cut.stdout + cut.stderr
    refused = phasecheck.run(*words, "--timeout", 60, cwd=tmp_path)
    assert refused.returncode == 2 and "max-timeout" in refused.stderr


def test_a_token_may_ask_for_a_priority_up_to_its_own_cap(admin, start):
    secrets = [
        admin("token", "create", "plain"),
        admin("token", "create", "urgent", "--max-priority", 10),
    ]
    assert "0 to 100" in admin("token", "create", "x", "--max-priority", 101, status=2)
    service = start("--workers", 0)
    for client, most in zip(map(service.using, secrets), (0, 10), strict=True):
        assert "max-priority" in client.upload(ONE, priority=most + 1).problem(413)
        assert client.get("/v1/capabilities")["limits"]["max-priority"] == most
        for priority in (most, -100):
            assert client.upload(ONE, priority=priority).expect(202)["priority"] == priority
