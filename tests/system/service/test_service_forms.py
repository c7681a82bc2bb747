"""The server takes every legal form, however it is cut, and says what is wrong with others."""

import random
import subprocess

import pytest

from support.form_samples import END, LEGAL_FORMS, MALFORMED_FORMS, PLAIN, TYPE, part


def post(server, body, content_type=TYPE, piece=None):
    """Posts a body so that each chunk reaches the server's parser separately."""
    if piece:
        body = [body[at : at + piece] for at in range(0, len(body), piece)]
    return server.request("POST", "/v1/jobs", body, {"Content-Type": content_type})


def stored_files(server, job_id):
    rows = server.sql(
        "SELECT file, content FROM jobs JOIN tasks ON job = rows_of JOIN sources ON hash = source"
        " WHERE id = %s",
        job_id,
    )
    return {name: bytes(content).decode() for name, content in rows}


@pytest.mark.parametrize("name", LEGAL_FORMS)
def test_a_legal_form_gives_its_files_unchanged(server, name):
    sample = LEGAL_FORMS[name]
    for piece in (None, 1, 5):
        job = post(server, sample.body, sample.content_type, piece).expect(202)
        assert (stored_files(server, job["id"]), job["labels"]) == (sample.files, sample.labels)


@pytest.mark.parametrize("name", MALFORMED_FORMS)
def test_a_malformed_form_is_refused_with_the_reason(server, name):
    sample = MALFORMED_FORMS[name]
    for piece in (None, 1):
        detail = post(server, sample.body, sample.content_type, piece).problem(400)
        assert "multipart form" in detail and sample.complaint in detail


def test_a_form_that_is_cut_anywhere_makes_no_job(server):
    before = server.sql("SELECT count(*) FROM jobs")
    for length in range(len(PLAIN.rstrip())):
        assert "multipart form" in post(server, PLAIN[:length]).problem(400)
    assert server.sql("SELECT count(*) FROM jobs") == before


def test_a_large_file_of_near_delimiters_is_kept_whole(server):
    pieces = ["\r\n--XyZ-x", "\r\n--Xy", "\r\n-", "\r", "\r\n--XyZa"]
    content = "".join(random.Random(1).choices(pieces, k=50000))
    for piece in (None, 4099):
        job = post(server, part(content=content) + END, piece=piece).expect(202)
        assert stored_files(server, job["id"]) == {"a.litmus": content}


def test_every_way_in_which_curl_sends_files(server, tmp_path):
    files = {
        name: f"C é {name}\n" * 20 for name in ("a.litmus", "b.litmus", 'c"é.litmus', "d.litmus")
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    fields = ["a.litmus,b.litmus", r'"c\"é.litmus";encoder=base64', "d.litmus;encoder=8bit"]
    words = [word for field in fields for word in ("-F", f"file=@{field}")]
    command = ["curl", "-sSf", "--noproxy", "*", *words, f"http://{server.address}/v1/jobs"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    [job] = server.get("/v1/jobs", limit=1)["jobs"]
    assert stored_files(server, job["id"]) == files
