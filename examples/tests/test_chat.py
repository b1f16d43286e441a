"""The chat example's rooms. Its page is tested in a browser, by `make test-browser`."""

import contextlib
import json
import socket

import pytest
from websocket_peer import BINARY, CLOSE, FINAL, TEXT, Peer, close_frame, frame


@pytest.fixture
def join(start_server):
    server = start_server("chat", env={"WEFT_WORKERS": "3"})
    with contextlib.ExitStack() as peers:

        def join(room, status=101):
            peer = peers.enter_context(contextlib.closing(Peer(server.connect())))
            assert peer.shake_hands(f"/rooms/{room}").status == status
            if status == 101:
                peer.members = json.loads(peer.read_message()[1])["members"]
            return peer

        yield join
    server.stop()
    assert server.log == ""


def say(peer, text):
    peer.send(frame(FINAL | TEXT, text.encode()))


def hear(peer):
    while "members" in (event := json.loads(peer.read_message()[1])):
        pass
    return event["from"], event["text"]


def test_a_room_hears_every_line_in_one_order_and_other_rooms_hear_none(join):
    members, outsider = [join(f"a?name=m{i}") for i in range(6)], join("b")
    assert [peer.members for peer in [*members, outsider]] == [1, 2, 3, 4, 5, 6, 1]

    lines = [f'"{i}" <b>\\ \0 é\r\n' for i in range(20)]
    for line in lines:
        for member in members:
            say(member, line)
    first, *others = [[hear(member) for _ in range(120)] for member in members]
    assert others == [first] * 5
    assert [text for name, text in first if name == "m3"] == lines

    say(outsider, "alone")
    assert hear(outsider) == ("anonymous", "alone")


def test_a_room_outlives_its_founder_and_opens_again_once_empty(join):
    for _ in range(2):
        founder, guest = join("a"), join("a?name=guest")
        for leaver in [founder, guest]:
            say(guest, "here")
            assert hear(guest) == ("guest", "here")
            leaver.send(close_frame(1000))
            assert leaver.input.read().endswith(close_frame(1000, mask=None))


@pytest.mark.one_configuration
def test_what_is_not_a_name_or_a_line_is_refused(join):
    join("a?name=%ff", status=400)
    join("r" * 65, status=400)

    for message, code in [(frame(FINAL | BINARY), 1003), (frame(FINAL | TEXT, bytes(4097)), 1009)]:
        peer = join(str(code))
        peer.send(message)
        assert peer.read_close()[0] == code


@pytest.mark.one_configuration
def test_a_member_that_does_not_read_is_dropped_while_the_room_goes_on(join):
    slow, talker = join("a"), join("a")
    slow.connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
    line = "x" * 4000
    for _ in range(100):
        talker.send(frame(FINAL | TEXT, line.encode()) * 50)
        assert [hear(talker)[1] for _ in range(50)] == [line] * 50

    while (message := slow.read_message())[0] != CLOSE:
        pass
    assert message[1] == b"\x03\xf5too far behind"
