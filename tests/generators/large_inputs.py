"""Inputs whose results, or whose requests, are large."""

import base64
import hashlib
import http.client
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from support.service import Server

# Requests past the server's bound wait for those before them.
PATIENCE_SECONDS = 3600


def _exchanges(name: str, partners: list[int], quantifier: str, value: int) -> str:
    text = f"C {name}\n{{}}\n"
    for own, other in enumerate(partners):
        text += (
            f"P{own} (atomic_int* x{own}, atomic_int* x{other}) {{\n"
            f"  atomic_store_explicit(x{own}, 1, memory_order_relaxed);\n"
            f"  int r0 = atomic_load_explicit(x{other}, memory_order_relaxed);\n}}\n"
        )
    terms = " /\\ ".join(f"{own}:r0={value}" for own in range(len(partners)))
    return f"{text}{quantifier} ({terms})\n"


def store_buffering(threads: int, quantifier: str = "exists", value: int = 0) -> str:
    """A litmus test with 2^threads outcomes, of which one satisfies the condition."""
    ring = [(own + 1) % threads for own in range(threads)]
    return _exchanges(f"sb-{threads}", ring, quantifier, value)


def buffering_pairs(pairs: int, quantifier: str = "exists") -> str:
    """A test with 4^pairs outcomes under RC11 and 3^pairs under SC; the last is the condition."""
    return _exchanges(f"pairs-{pairs}", [own ^ 1 for own in range(2 * pairs)], quantifier, 1)


LARGE_BUFFER = """// @Launch: global=2 local=2
// @Input: a = zeros(20000)
kernel void k(global int *a) { a[19998 + get_global_id(0)] = 7; }
"""

# Under rc11 and sc, their results or diffs are abridged.
LONG_TESTS = {
    "é, \u2028: [a].litmus": buffering_pairs(5),
    "forall.litmus": buffering_pairs(5, "forall"),
    "short.litmus": buffering_pairs(1),
}


def padded_test(size: int, number: int = 0) -> str:
    head = f"C padded-{number}\n{{}}\nP0 (int* x) {{ *x = 1; }}\nexists (x=1)\n"
    line = "(* " + "padding " * 9 + "*)\n"
    return head + line * (size // len(line))


def json_body(files: Iterable[tuple[str, str | bytes]], **members: object) -> bytes:
    def entry(name: str, content: str | bytes) -> dict[str, str]:
        if isinstance(content, str):
            return {"name": name, "content": content}
        return {"name": name, "content": base64.b64encode(content).decode(), "encoding": "base64"}

    return json.dumps({"files": [entry(*file) for file in files], **members}).encode()


@dataclass(frozen=True)
class Download:
    status: int
    size: int
    digest: str


def zip_of(
    files: Iterable[tuple[str, str]],
    arrange: Callable[[list[zipfile.ZipInfo]], list[zipfile.ZipInfo]] = list,
) -> bytes:
    """`arrange` gives the records of the central directory, from those of the files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files:
            archive.writestr(zipfile.ZipInfo(name), text)
        archive.filelist = arrange(archive.filelist)
    return packed.getvalue()


def digest_of(blocks: Iterable[bytes]) -> tuple[int, str]:
    size, digest = 0, hashlib.sha256()
    for block in blocks:
        size += len(block)
        digest.update(block)
    return size, digest.hexdigest()


def begin(
    server: Server, path: str, body: bytes | None = None, kind: str = "application/json"
) -> http.client.HTTPResponse:
    """The response, of which only the headers have been read. Closing it hangs up."""
    connection = http.client.HTTPConnection(server.address, timeout=PATIENCE_SECONDS)
    headers = {"Connection": "close"} | ({"Content-Type": kind} if body else {})
    connection.request("POST" if body else "GET", path, body, headers)
    return connection.getresponse()


def blocks_of(answer: http.client.HTTPResponse) -> Iterator[bytes]:
    with answer:
        while block := answer.read(1 << 20):
            yield block
        assert not answer.length, "the answer was cut short"


def download(
    server: Server, path: str, body: bytes | None = None, kind: str = "application/json"
) -> Download:
    answer = begin(server, path, body, kind)
    return Download(answer.status, *digest_of(blocks_of(answer)))
