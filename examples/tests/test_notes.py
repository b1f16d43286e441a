"""The `notes` example."""

import contextlib
import json
import queue
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from urllib.request import Request, urlopen

import pytest
from testing.server import PATIENCE_SECONDS


@pytest.fixture
def start_notes(start_server, tmp_path):
    return lambda: start_server("notes", "--db", tmp_path / "notes.db")


def call(server, method, path, note=None):
    """Gives the status, and the JSON or the text."""
    body = json.dumps(note) if isinstance(note, dict) else note
    with contextlib.closing(HTTPConnection(*server.address, timeout=PATIENCE_SECONDS)) as client:
        client.request(method, path, body)
        response = client.getresponse()
        text = response.read().decode()
        return response.status, json.loads(text) if text and response.status < 300 else text


def every_note(server):
    notes = []
    while page := call(server, "GET", f"/notes?after={notes[-1]['id'] if notes else 0}")[1]:
        notes += page
    return notes


def test_notes_are_made_read_replaced_and_removed(start_notes):
    notes = start_notes()
    note = {"text": "'); DROP TABLE notes; -- \0 \"é\" 🙂", "tags": [1, None]}
    assert call(notes, "POST", "/notes", note) == (201, {**note, "id": 1})
    assert call(notes, "GET", "/notes") == (200, [{**note, "id": 1}])

    assert call(notes, "PUT", "/notes/1", {"a": 2, "id": 9}) == (200, {"a": 2, "id": 1})
    assert call(notes, "GET", "/notes/1") == (200, {"a": 2, "id": 1})

    assert call(notes, "DELETE", "/notes/1") == (204, "")
    assert {call(notes, method, "/notes/1", {})[0] for method in ["GET", "PUT", "DELETE"]} == {404}
    assert call(notes, "POST", "/notes", b"\xef\xbb\xbf{\r\n}\r\n") == (201, {"id": 2})


@pytest.mark.one_configuration
def test_what_is_not_a_note_is_refused_with_the_cause(start_notes):
    notes = start_notes()
    causes = {b'{\n"a":}': "line 2", b"[]": "JSON object", b'{"a":"\xe9"}': "UTF-8", b"": "JSON"}
    causes[b'{"a":' + b"[" * 2020 + b"]" * 2020 + b"}"] = "nested too deeply"
    for body, cause in causes.items():
        status, text = call(notes, "POST", "/notes", body)
        assert status == 400 and cause in text
    assert call(notes, "GET", "/notes/one")[0] == 400 and every_note(notes) == []


@pytest.mark.one_configuration
def test_numbers_come_back_as_they_were_written(start_notes):
    request = Request(f"{start_notes().url}/notes", b'{"a": [0.1, 1.50, 1e2, 0.30000000000000004]}')
    with urlopen(request, timeout=PATIENCE_SECONDS) as response:
        assert response.read() == b'{"a":[0.1,1.50,1e2,0.30000000000000004],"id":1}'


@pytest.mark.one_configuration
def test_a_long_list_comes_in_pages(start_notes):
    notes = start_notes()
    made = [call(notes, "POST", "/notes", {"text": "a" * 600000})[1] for _ in range(3)]
    assert call(notes, "GET", "/notes")[1] == made[:2] and every_note(notes) == made


def test_a_kill_loses_no_acknowledged_write(start_notes):
    notes = start_notes()
    acknowledged = queue.Queue()

    def write_until_killed(writer):
        with contextlib.suppress(OSError, HTTPException):
            while True:
                status, note = call(notes, "POST", "/notes", {"writer": writer})
                assert status == 201
                acknowledged.put(note)

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(write_until_killed, range(4))
        try:
            expected = [acknowledged.get(timeout=PATIENCE_SECONDS) for _ in range(40)]
        finally:
            notes.stop(signal.SIGKILL, -signal.SIGKILL)
        list(writers)

    kept = every_note(start_notes())
    assert [note for note in [*expected, *acknowledged.queue] if note not in kept] == []


def test_a_file_that_is_no_database_is_one_line_and_is_left_alone(program, tmp_path):
    (tmp_path / "letter").write_text("Dear reader, " * 100)
    command = [program("notes"), "--listen", "127.0.0.1:0", "--db", tmp_path / "letter"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 1 and done.stderr.endswith("letter: file is not a database\n")
    assert (tmp_path / "letter").read_text() == "Dear reader, " * 100
