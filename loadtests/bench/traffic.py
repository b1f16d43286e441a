"""Requests and bodies as browsers and programs send them, at any size."""

import json
from random import Random
from urllib.parse import urlencode

from .wrk import request

BOUNDARY = b"----WebKitFormBoundary7MA4YWxkTrZu0gW"
WORDS = "the of order café price & 100% naïve shipped to Zürich a/b paid invoice due".split()


def sentence(random: Random) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(1, 8)))


def fields(count: int) -> dict[str, str]:
    random = Random(count)
    return {f"field{index}": sentence(random) for index in range(count - 1)}


def json_text(size: int) -> bytes:
    random = Random(size)
    records = [
        {"id": random.getrandbits(32), "note": sentence(random), "paid": random.random() < 0.5}
        for _ in range(size // 40)
    ]
    return json.dumps(records).encode()[:size]


def search(query_fields: int, headers: dict[str, str]) -> bytes:
    """It is answered with "Zoë: a b"."""
    query = urlencode({**fields(query_fields), "q": "a b"})
    return request(f"GET /users/Zo%C3%AB/search/docs/2024/all?{query}", headers)


def form(count: int) -> bytes:
    """It is answered with "ok"."""
    body = urlencode({**fields(count), "last": "ok"}).encode()
    return request("POST /form", {"Content-Type": "application/x-www-form-urlencoded"}, body)


def files(count: int, size: int) -> bytes:
    """It is answered with the sum of their sizes."""
    head = (
        b'--%b\r\nContent-Disposition: form-data; name="file"; filename="IMG_%04d.jpg"\r\n'
        b"Content-Type: image/jpeg\r\n\r\n"
    )
    parts = [head % (BOUNDARY, n) + Random(n).randbytes(size) + b"\r\n" for n in range(count)]
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY.decode()}"}
    return request("POST /parts", headers, b"".join(parts) + b"--%b--\r\n" % BOUNDARY)


def chunked(count: int, size: int) -> bytes:
    """It is answered with "ok"."""
    body = (b"%x\r\n%b\r\n" % (size, bytes(size))) * count + b"0\r\n\r\n"
    return request("POST /upload", {"Transfer-Encoding": "chunked"}, body)
