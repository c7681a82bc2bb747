"""Multipart forms as the RFCs allow them and as clients write them, and forms that are broken."""

import base64
import quopri
from dataclasses import dataclass, field

# With lines that only resemble a delimiter, and a last line that has no ending.
CONTENT = "C é = 1\r\n--XyZ2\r\n--Xy\r\n-XyZ\n--XyZ\r\n\r\nx --XyZ--\r\n--XyZ-x\r\n{}"
TYPE = "multipart/form-data; boundary=XyZ"
FILE = 'Content-Disposition: form-data; name="file"; filename="a.litmus"'
LABEL = "Content-Disposition: form-data; name=label"


@dataclass
class Sample:
    body: bytes
    content_type: str = TYPE
    files: dict[str, str] = field(default_factory=lambda: {"a.litmus": CONTENT})
    labels: dict[str, str] = field(default_factory=dict)
    complaint: str = ""


def part(headers: str = FILE, content: str | bytes = CONTENT, boundary: str = "XyZ") -> bytes:
    content = content.encode() if isinstance(content, str) else content
    return f"--{boundary}\r\n{headers}\r\n\r\n".encode() + content + b"\r\n"


END = b"--XyZ--\r\n"
PLAIN = part() + END


def named(parameters: str, name: str) -> Sample:
    return Sample(
        part(f"Content-Disposition: form-data; {parameters}") + END, files={name: CONTENT}
    )


def bounded(parameter: str, boundary: str) -> Sample:
    body = part(boundary=boundary) + f"--{boundary}--".encode()
    return Sample(body, f"multipart/form-data; boundary={parameter}")


def encoded(encoding: str, content: bytes) -> bytes:
    return part(f"{FILE}\r\nContent-Transfer-Encoding: {encoding}", content) + END


def mixed(ending: bytes) -> bytes:
    headers = (
        "Content-Disposition: form-data; name=file\r\nContent-Type: multipart/mixed; boundary=in"
    )
    files = [part(f"Content-Disposition: attachment; filename={n}.litmus", n, "in") for n in "ab"]
    return part(headers, b"".join(files) + ending) + END


LEGAL_FORMS = {
    "plain": Sample(PLAIN),
    "dotnet": named("name=file; filename=a.litmus; filename*=utf-8''a.litmus", "a.litmus"),
    "dotnet with an accent": named(
        "name=file; filename=\"=?utf-8?B?w6kubGl0bXVz?=\"; filename*=utf-8''%C3%A9.litmus",
        "é.litmus",
    ),
    "encoded word": named('name=file; filename="=?utf-8?B?w6kubGl0bXVz?="', "é.litmus"),
    "extended first": named("filename*=UTF-8'en'%c3%a9.litmus; filename=e; name=file", "é.litmus"),
    "extended latin-1": named("name=file; filename*=iso-8859-1''%E9.litmus", "é.litmus"),
    "unknown charset": named("name=file; filename*=koi8-r''%E9; filename=e.litmus", "e.litmus"),
    "raw utf-8": named('name="file"; filename="é 100%25.litmus"', "é 100%25.litmus"),
    "escaped quote": named(r'filename="a\"; name=\"b.litmus"; name=file', 'a"; name="b.litmus'),
    "browser's quote": named('name="file"; filename="%22a%22.litmus"', '"a".litmus'),
    "spacing": named('name = file ;size=3;;filename = "a.litmus" ;', "a.litmus"),
    "folded": named("\r\n\tname=file;\r\n filename=a.litmus", "a.litmus"),
    "letter case": Sample(
        part("CONTENT-disposition:Form-Data; NAME=file; FileName=a.litmus") + END,
        "Multipart/Form-Data;BOUNDARY=XyZ",
    ),
    "more headers": Sample(
        part(f"Content-Type: text/plain; charset=utf-8\r\nX-A:\r\n{FILE}\r\nContent-Length: 1")
        + END
    ),
    "preamble and epilogue": Sample(b"For old readers.\r\n--Xy\r\n" + PLAIN + part() + b"\0\xff"),
    "empty preamble": Sample(b"\r\n" + PLAIN),
    "no last line break": Sample(PLAIN[:-2]),
    "padding": Sample(PLAIN.replace(b"XyZ\r\n", b"XyZ \t \r\n", 1)[:-2] + b"\t \r\n"),
    "parameter after": Sample(PLAIN, f"{TYPE}; charset=utf-8"),
    "parameters before": Sample(PLAIN, 'multipart/form-data; a="; boundary=no"; boundary=XyZ'),
    "quoted boundary": bounded('"a\'()+_,-./:=? b"; charset=utf-8', "a'()+_,-./:=? b"),
    "unquoted boundary": bounded("--=_a/b=", "--=_a/b="),
    "shortest boundary": bounded("q", "q"),
    "longest boundary": bounded("-" * 70, "-" * 70),
    "empty files": Sample(
        part(FILE, "") + part(FILE.replace("a.lit", "b.lit"), "")[:-2] + END,
        files={"a.litmus": "", "b.litmus": ""},
    ),
    "nothing chosen": Sample(part(FILE.replace("a.litmus", ""), "") + PLAIN),
    "binary": Sample(encoded("Binary", CONTENT.encode())),
    "base64": Sample(encoded("BASE64", base64.encodebytes(CONTENT.encode()))),
    "quoted-printable": Sample(
        encoded("quoted-printable", quopri.encodestring(("é=" * 40).encode())),
        files={"a.litmus": "é=" * 40},
    ),
    "mixed": Sample(mixed(b"--in--"), files={"a.litmus": "a", "b.litmus": "b"}),
    "character sets": Sample(
        part(LABEL, "a=é")
        + part(f"{LABEL}\r\nContent-Type: text/plain; charset=ISO-8859-1", b"b=\xe9")
        + part("Content-Disposition: form-data; name=_charset_", "iso-8859-1")
        + part(LABEL, b"c=\xe9")
        + PLAIN,
        labels=dict.fromkeys("abc", "é"),
    ),
}

MALFORMED_FORMS = {
    "no boundary": Sample(PLAIN, "multipart/form-data", complaint="no usable boundary"),
    "empty boundary": Sample(PLAIN, TYPE.replace("XyZ", '""'), complaint="no usable boundary"),
    "huge boundary": Sample(PLAIN, TYPE + "z" * 300, complaint="no usable boundary"),
    "two boundaries": Sample(PLAIN, f"{TYPE}; boundary=b", complaint="boundary twice"),
    "other boundary": Sample(PLAIN, f"{TYPE}3", complaint="no line '--XyZ3'"),
    "empty": Sample(b"", complaint="no line '--XyZ'"),
    "no end": Sample(part(), complaint="cut short"),
    "no inner end": Sample(mixed(b""), complaint="cut short"),
    "line feeds": Sample(PLAIN.replace(b"\r\n", b"\n"), complaint="CR LF"),
    "text after the end": Sample(part() + b"--XyZ--x\r\n" + PLAIN, complaint="must end there"),
    "no headers": Sample(b"--XyZ\r\n\r\ntext\r\n" + END, complaint="with a name"),
    "no name": Sample(part(FILE.replace(' name="file";', "")) + END, complaint="with a name"),
    "no header": Sample(part(f"{FILE}\r\nC test") + END, complaint="'C test' is no header"),
    "two dispositions": Sample(part(f"{FILE}\r\n{LABEL}") + END, complaint="two Content-Disp"),
    "open quote": Sample(part(FILE[:-1]) + END, complaint="quotes"),
    "NUL": Sample(part(FILE.replace(".", "\0.")) + END, complaint="NUL"),
    "encoded NUL": Sample(part(f"{LABEL}; filename*=utf-8''a%00") + END, complaint="filename*"),
    "huge headers": Sample(part(FILE + "\r\nA: b" * 9000) + END, complaint="16 KiB"),
    "unknown encoding": Sample(encoded("rot13", b""), complaint="'rot13'"),
    "bad base64": Sample(encoded("base64", b"QUJDR"), complaint="Content-Transfer-Encoding"),
    "bad escape": Sample(encoded("quoted-printable", b"=G0"), complaint="Transfer-Encoding"),
}
