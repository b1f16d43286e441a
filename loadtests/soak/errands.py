"""Requests at random, each with the one right answer, whichever version of HTTP carries it."""

import gzip
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .site import Site

KIB = 1024
LARGEST_BODY = 2048 * KIB
PROXY_WAYS = ["/via/h1", "/via/h2", "/via/h1-tls", "/via/h2-tls"]


def describe_difference(actual: bytes, expected: bytes) -> str:
    same = next((at for at, (a, b) in enumerate(zip(actual, expected)) if a != b), None)
    return f"{len(actual)} bytes for {len(expected)}, first wrong at {same}: {actual[:120]!r}"


def assert_same(actual: bytes, expected: bytes, what: object) -> None:
    assert actual == expected, f"{what}: {describe_difference(actual, expected)}"


@dataclass
class Errand:
    kind: str
    path: str
    answer: bytes
    status: int = 200
    upload: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    clean_up: Callable[[], None] = lambda: None

    @property
    def line(self) -> str:
        return f"{'GET' if self.upload is None else 'POST'} {self.path}"

    def check(self, site: Site, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.clean_up()
        assert status == self.status, f"{self.line}: {status} {body[:200]!r}"
        assert headers.get("x-token") == self.headers["x-token"], f"{self.line}: another's head"
        if headers.get("content-encoding") == "gzip":
            body = gzip.decompress(body)
            site.counts["compressed replies"] += 1
        assert_same(body, self.answer, self.line)

        site.counts[self.kind] += 1
        site.counts["proxied requests"] += self.path.startswith("/via/")
        site.counts["bytes compared"] += len(body) + len(self.upload or b"")


# Takes the most bytes that the body may have.
Maker = Callable[[Site, int], Errand]


# ---- Downloads ----


def download(route: str, kind: str) -> Maker:
    def make(site: Site, largest: int) -> Errand:
        offset, data = site.slice(largest if route != "gzip" else min(largest, 64 * KIB))
        errand = Errand(kind, f"/{route}/{offset}/{len(data)}", data)
        errand.headers["accept-encoding"] = "gzip"
        return errand

    return make


def events(site: Site, largest: int) -> Errand:
    first, count = random.randrange(10**9), random.randrange(40)
    text = "".join(f"data: {number}\n\n" for number in range(first, first + count))
    return Errand("streamed replies", f"/events/{first}/{count}", text.encode())


def file_range(site: Site, largest: int) -> Errand:
    offset, data = site.slice(largest)
    data = data or site.corpus[offset:offset + 1]
    headers = {"range": f"bytes={offset}-{offset + len(data) - 1}"}
    return Errand("files", "/files/corpus", data, 206, headers=headers)


def new_file(site: Site, largest: int) -> Errand:
    _, data = site.slice(min(largest, 256 * KIB))
    file = site.files / str(next(site.tokens))
    file.write_bytes(data)
    return Errand("files", f"/files/{file.name}", data, clean_up=file.unlink)


# ---- Uploads ----


def returned(site: Site, largest: int) -> Errand:
    """The echo answers while it reads, and these clients do not read while they send."""
    path, most = random.choice([("/whole", 1024 * KIB), ("/echo", 48 * KIB)])
    _, data = site.slice(min(largest, most))
    return Errand("uploads", path, data, upload=data)


def ignored(site: Site, largest: int) -> Errand:
    offset, data = site.slice(min(largest, 48 * KIB))
    return Errand("uploads", f"/ignored/{offset}", str(offset).encode(), upload=data)


def compared(site: Site, largest: int) -> Errand:
    offset, data = site.slice(largest)
    answer = f"{offset} lacks 0".encode()
    errand = Errand("uploads", f"/compared/{offset}/{len(data)}", answer, upload=data)

    if random.random() < 0.3:
        errand.path += "?form=yes"
        errand.headers["content-type"] = "multipart/form-data; boundary=-"
        part = b'---\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n'
        errand.upload = part + data + b"\r\n-----\r\n"
    return errand


DOWNLOADS: list[Maker] = [
    download("copied", "whole replies"),
    download("borrowed", "whole replies"),
    download("gathered", "replies made on other threads"),
    download("streamed", "streamed replies"),
    download("gzip", "streamed replies"),
    download("fetched", "replies fetched by the client"),
    events,
    file_range,
    new_file,
]
UPLOADS: list[Maker] = [returned, returned, ignored, compared, compared]


def any_way() -> str:
    """A prefix for a path: none, or that of a proxy."""
    return random.choice(PROXY_WAYS) if random.random() < 0.35 else ""


def any_errand(site: Site, upload: int = LARGEST_BODY, reply: int = LARGEST_BODY) -> Errand:
    """The two limits are on the size of its upload, and of its reply."""
    make = random.choice(DOWNLOADS + UPLOADS)
    return send_by(site, any_way(), make(site, upload if make in UPLOADS else reply))


def send_by(site: Site, way: str, errand: Errand) -> Errand:
    errand.path = way + errand.path

    padding = site.slice(6 * KIB)[1].decode() if random.random() < 0.1 else ""
    errand.headers["x-token"] = f"{next(site.tokens)}{padding}"
    return errand


def plain_errand(site: Site) -> Errand:
    """A small one that needs no descriptor."""
    return send_by(site, "", DOWNLOADS[0](site, KIB))


def file_errand(site: Site) -> Errand:
    """A small one that needs a descriptor."""
    return send_by(site, "", file_range(site, KIB))


def cut_path(site: Site) -> tuple[str, bytes]:
    """Of a reply that fails at its end, with what may arrive before that."""
    offset, data = site.slice(256 * KIB)
    return f"{any_way()}/cut/{offset}/{len(data)}", data
