"""Well-behaved WebSocket clients: of the echo, and of the room."""

import contextlib
import random
import zlib
from collections.abc import Iterator
from typing import Any

from websocket_peer import (
    BINARY,
    CLOSE,
    COMPRESSED,
    CONTINUATION,
    FINAL,
    PING,
    PONG,
    TEXT,
    Peer,
    close_frame,
    deflated,
    frame,
)

from .actor import Cast
from .errands import KIB, any_way, assert_same
from .http1 import split
from .site import Door, Site


class Member:
    def __init__(self, site: Site, door: Door, path: str) -> None:
        self.site = site
        self.compresses = random.random() < 0.4
        self.inflater = zlib.decompressobj(wbits=-15)
        self.pings: list[bytes] = []

        headers = {"Sec-WebSocket-Extensions": "permessage-deflate" if self.compresses else ""}
        self.peer = Peer(door.connect()).shake_hands(path, headers)
        assert self.peer.status == 101, f"{path}: {self.peer.first_line}"

    def send(self, opcode: int, message: bytes) -> None:
        """In fragments, perhaps with a ping among them."""
        if self.compresses:
            opcode, message = opcode | COMPRESSED, deflated(message)

        pieces = split(message, 3)
        firsts = [opcode] + [CONTINUATION] * (len(pieces) - 1)
        firsts[-1] |= FINAL
        frames = [frame(first, piece, random.randbytes(4)) for first, piece in zip(firsts, pieces)]

        if random.random() < 0.2:
            self.pings.append(random.randbytes(8))
            frames.insert(len(frames) - 1, frame(FINAL | PING, self.pings[-1]))
        self.peer.send(b"".join(frames))

    def _frames(self) -> Iterator[Any]:
        while True:
            first, payload = self.peer.read_frame()
            if first == FINAL | PONG:
                del self.pings[:self.pings.index(payload) + 1]
            elif first == FINAL | PING:
                self.peer.send(frame(FINAL | PONG, payload))
            else:
                yield first, payload
                if first & FINAL:
                    return

    def receive(self) -> tuple[int, bytes]:
        frames = list(self._frames())
        message = b"".join(payload for _, payload in frames)
        if frames[0][0] & COMPRESSED:
            message = self.inflater.decompress(message + b"\0\0\xff\xff")
        return frames[0][0] & ~(FINAL | COMPRESSED), message

    def leave(self) -> None:
        self.peer.send(close_frame(1000))
        while (last := self.receive())[0] != CLOSE:
            pass
        assert last[1][:2] == (1000).to_bytes(2, "big"), f"the close was answered with {last}"


def turns(cast: Cast, stays: bool) -> Iterator[None]:
    """A few in a row, or as many as the soak has time for."""
    if not stays:
        yield from [None] * random.randint(1, 6)
    while stays and cast.goes_on():
        yield
        cast.pace()


def any_echo_path() -> str:
    return any_way() + random.choice(["/ws/echo", "/ws/echo", f"/ws/relay/{random.randrange(2)}"])


def echo(cast: Cast, stays: bool = False) -> None:
    site, path = cast.site, any_echo_path()
    member = Member(site, random.choice(site.h1_doors), path)

    with contextlib.closing(member.peer):
        for _ in turns(cast, stays):
            opcode = random.choice([TEXT, BINARY])
            _, message = site.slice(32 * KIB if member.compresses else 512 * KIB)
            member.send(opcode, message)

            kind, answer = member.receive()
            assert kind == opcode, f"{path}: frame {kind} for {opcode}: {answer[:99]!r}"
            assert_same(answer, message, path)
            site.counts["WebSocket echoes"] += 1
            site.counts["WebSocket echoes, proxied or relayed"] += path != "/ws/echo"
        member.leave()


def hear(member: Member, heard: dict[int, int]) -> int:
    """Checks a post, and that none of its author's was skipped or repeated. Gives the author."""
    kind, post = member.receive()
    assert kind == TEXT, f"the room sent frame {kind}: {post[:99]!r}"

    *words, text = post.split(b" ", 4)
    author, number, offset, size = map(int, words)
    assert_same(text, member.site.corpus[offset:offset + size], "a post")
    assert heard.get(author, number - 1) == number - 1, f"post {number} came after {heard[author]}"

    heard[author] = number
    member.site.counts["broadcast deliveries"] += 1
    return author


def chat(cast: Cast, stays: bool = False) -> None:
    """Posts, and then reads until that post comes back."""
    site = cast.site
    member = Member(site, random.choice(site.h1_doors), "/ws/room")
    name = next(site.tokens)
    heard = {name: -1}

    with contextlib.closing(member.peer):
        for number, _ in enumerate(turns(cast, stays)):
            offset, text = site.slice(32 * KIB)
            member.send(TEXT, b"%d %d %d %d %s" % (name, number, offset, len(text), text))
            while hear(member, heard) != name:
                pass
        member.leave()
