"""Well-behaved HTTP/2 clients, which run several streams at once and give some of them up."""

import contextlib
import random
from typing import Any

from h2_frames import FIRST_WINDOW, MAX_FRAME, Client, Setting, Type, credit, data, reset

from .actor import Cast
from .errands import Errand, any_errand, any_way, assert_same, cut_path
from .site import Door, Site


class Session:
    """Adds flow control, both ways, to the tests' client."""

    def __init__(self, site: Site, door: Door) -> None:
        self.site, self.door = site, door
        self.window = random.choice([20_000, FIRST_WINDOW, 4 * 1024 * 1024])
        self.client = Client(door, self.window)
        self.uploads: dict[int, memoryview] = {}
        self.sent = {0: 0}

    def close(self) -> None:
        self.client.close()

    def start(self, errand: Errand) -> int:
        fields = list(errand.headers.items())
        if errand.upload and random.random() < 0.5:
            fields.append(("content-length", str(len(errand.upload))))

        stream: int = self.client.start(errand.line, *fields, end=not errand.upload)
        if errand.upload:
            self.uploads[stream], self.sent[stream] = memoryview(errand.upload), 0
        return stream

    def _room(self, stream: int) -> int:
        first = self.client.settings.get(Setting.WINDOW, FIRST_WINDOW) if stream else FIRST_WINDOW
        return int(first + self.client.streams[stream].credit - self.sent[stream])

    def _upload(self) -> None:
        """One frame of each, so that sending never keeps it from reading for long."""
        for stream, rest in list(self.uploads.items()):
            size = min(len(rest), MAX_FRAME, self._room(stream), self._room(0))
            if self.client.streams[stream].error is not None:
                del self.uploads[stream]
            elif size > 0:
                self.client.send(data(stream, bytes(rest[:size]), end=size == len(rest)))
                self.sent[stream] += size
                self.sent[0] += size
                self.uploads[stream] = rest[size:]
                if size == len(rest):
                    del self.uploads[stream]

    def _can_upload(self) -> bool:
        return any(min(self._room(stream), self._room(0)) > 0 for stream in self.uploads)

    def finish(self, stream: int) -> Any:
        message = self.client.streams[stream]
        while not message.ended and message.error is None:
            while self._can_upload():
                self._upload()

            frame = self.client.step()
            assert frame, f"the connection closed, after the GOAWAYs {self.client.goaways}"
            if frame.type == Type.DATA and (size := len(frame.payload)):
                self.client.send(credit(0, size) + credit(frame.stream, size))
        return message

    def _give_up_a_stream(self) -> None:
        stream = self.client.start(f"GET {any_way()}/streamed/0/200000")
        if random.random() < 0.5:
            self.client.until(lambda: self.client.streams[stream].sections)
        self.client.send(reset(stream))
        self.site.counts["HTTP/2 streams given up"] += 1

    def _see_cut(self) -> None:
        path, expected = cut_path(self.site)
        message = self.finish(self.client.start(f"GET {path}"))
        if message.error is None:
            assert message.status in (500, 502), f"{path}: a reply that failed arrived as whole"
            return

        assert_same(message.body, expected[:len(message.body)], path)
        self.site.counts["failed replies seen as cut"] += 1

    def ask_some(self) -> None:
        if random.random() < 0.3:
            self._give_up_a_stream()

        errands = [any_errand(self.site) for _ in range(random.randint(1, 8))]
        streams = [self.start(errand) for errand in errands]
        if random.random() < 0.1:
            self._see_cut()

        for stream, errand in zip(streams, errands):
            message = self.finish(stream)
            assert message.ended, f"{errand.line}: reset with {message.error!r}"
            errand.check(self.site, message.status, message.head, bytes(message.body))
            self.site.counts[f"HTTP/2 requests, {self.door.name}"] += 1
        self._forget_streams()

    def _forget_streams(self) -> None:
        for stream in self.uploads:
            self.client.send(reset(stream))
        self.uploads.clear()
        self.sent = {0: self.sent[0]}

        for stream in [stream for stream in self.client.streams if stream]:
            del self.client.streams[stream]


def stay(cast: Cast, door: Door) -> None:
    with contextlib.closing(Session(cast.site, door)) as session:
        while cast.goes_on():
            session.ask_some()
            cast.pace()


def visit(cast: Cast) -> None:
    door = random.choice(cast.site.h2_doors)
    with contextlib.closing(Session(cast.site, door)) as session:
        session.ask_some()
        door.remember(session.client.socket)
