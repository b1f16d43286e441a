"""The dns example, driven by dig, dnsperf and hand-made queries."""

import random
import re
import socket
import struct
import subprocess

import pytest
from testing.dnsmasq import dnsmasq

HOSTS = (
    "# Names for the test.\n"
    "192.0.2.1    web.test www.test\n"
    "192.0.2.2    web.test\n"
    "2001:db8::1  web.test\n"
    "nonsense     broken.test\n"
) + "".join(f"2001:db8::{number:x} many.test\n" for number in range(1, 31))

FORMAT_ERROR, SERVER_FAILURE, NOT_IMPLEMENTED = 1, 2, 4
QUESTION = b"\x03web\x04test\x00\x00\x01\x00\x01"


@pytest.fixture
def hosts(tmp_path):
    (tmp_path / "hosts").write_text(HOSTS)
    return tmp_path / "hosts"


@pytest.fixture
def start_dns(start_server, hosts):
    return lambda *flags: start_server("dns", "--hosts", hosts, *flags)


def dig(server, *words):
    command = ["dig", "-r", "@127.0.0.1", "-p", str(server.port), "+timeout=30", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def query(identifier=7, flags=0x0100, questions=1, additional=0, body=QUESTION):
    return struct.pack(">6H", identifier, flags, questions, 0, 0, additional) + body


def udp_socket():
    opened = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    opened.settimeout(30)
    opened.bind(("127.0.0.1", 0))
    return opened


def identifier_and_code(reply):
    return int.from_bytes(reply[:2], "big"), reply[3] & 15


def test_it_answers_from_the_hosts_file(start_dns):
    server = start_dns()
    assert dig(server, "+short", "web.test").split() == ["192.0.2.1", "192.0.2.2"]
    assert dig(server, "+short", "+noedns", "WWW.Test").split() == ["192.0.2.1"]
    assert dig(server, "+short", "web.test", "AAAA").split() == ["2001:db8::1"]

    assert re.search("status: NOERROR.*ANSWER: 0", dig(server, "www.test", "AAAA"), re.S)
    assert "status: NXDOMAIN" in dig(server, "broken.test")
    assert "status: NXDOMAIN" in dig(server, r"web\.test")
    assert "status: BADVERS" in dig(server, "+edns=1", "+noednsnegotiation", "web.test")
    assert 'hosts:5: skipped "nonsense"' in server.log


@pytest.mark.one_configuration
def test_a_reply_that_does_not_fit_says_so(start_dns):
    server = start_dns()
    assert len(dig(server, "+short", "many.test", "AAAA").split()) == 30
    assert re.search("flags:[a-z ]* tc", dig(server, "+noedns", "+ignore", "many.test", "AAAA"))


def test_other_queries_go_upstream(start_dns):
    with dnsmasq("--host-record=far.test,192.0.2.9", "--txt-record=web.test,hello") as port:
        server = start_dns("--upstream", f"127.0.0.1:{port}")
        assert dig(server, "+short", "far.test").split() == ["192.0.2.9"]
        assert dig(server, "+short", "web.test", "TXT").split() == ['"hello"']
        assert dig(server, "+short", "www.test").split() == ["192.0.2.1"]
        assert "status: NXDOMAIN" in dig(server, "missing.test")


@pytest.mark.one_configuration
def test_an_upstream_that_does_not_answer_delays_no_other_query(start_dns):
    with udp_socket() as upstream, udp_socket() as client:
        server = start_dns("--upstream", "127.0.0.1:%d" % upstream.getsockname()[1])
        client.sendto(query(1, body=QUESTION.replace(b"web", b"far")), server.address)
        client.sendto(query(2), server.address)

        _, relay = upstream.recvfrom(512)
        upstream.sendto(query(1, flags=0x8180), relay)  # It is for another name.
        assert identifier_and_code(client.recv(512)) == (2, 0)
        assert identifier_and_code(client.recv(512)) == (1, SERVER_FAILURE)


def test_a_malformed_query_gets_an_error_or_nothing(start_dns):
    server = start_dns()
    with udp_socket() as client:
        for message, code in [
            (query(body=b""), FORMAT_ERROR),
            (query(body=QUESTION[:-1]), FORMAT_ERROR),
            (query(body=b"\xc0\x0c\x00\x01\x00\x01"), FORMAT_ERROR),
            (query(body=b"\x3f" + b"a" * 10), FORMAT_ERROR),
            (query(body=(b"\x3f" + b"a" * 63) * 4 + b"\x00\x00\x01\x00\x01"), FORMAT_ERROR),
            (query(questions=0), FORMAT_ERROR),
            (query(questions=2), FORMAT_ERROR),
            (query(additional=1), FORMAT_ERROR),
            (query(flags=0x2800), NOT_IMPLEMENTED),
        ]:
            for ignored in [b"", b"short", query(9, flags=0x8180)]:
                client.sendto(ignored, server.address)
            client.sendto(message, server.address)
            assert identifier_and_code(client.recv(512)) == (7, code)


def test_it_goes_on_after_damaged_queries(start_dns):
    server = start_dns()
    chance = random.Random(1)
    whole = query(additional=1) + b"\x00\x00\x29\x04\xd0\x00\x00\x00\x00\x00\x00"

    with udp_socket() as client:
        for _ in range(500):
            damaged = bytearray(whole)
            for _ in range(2):
                damaged[chance.randrange(3, len(whole))] = chance.randrange(256)
            client.sendto(damaged[: chance.randrange(12, 2 * len(whole))], server.address)
            assert identifier_and_code(client.recv(2048))[0] == 7


def test_it_loses_nothing_under_dnsperf(start_dns, tmp_path):
    (tmp_path / "queries").write_text("web.test A\nweb.test AAAA\nfar.test A\n")

    with dnsmasq("--host-record=far.test,192.0.2.9") as port:
        server = start_dns("--upstream", f"127.0.0.1:{port}")
        command = ["dnsperf", "-s", "127.0.0.1", "-p", str(server.port), "-d", tmp_path / "queries"]
        limits = ["-n", "300", "-c", "4", "-q", "32", "-t", "30"]
        report = subprocess.run([*command, *limits], capture_output=True, text=True).stdout
    assert "NOERROR 900 (100.00%)" in report


@pytest.mark.one_configuration
def test_a_failure_to_start_is_one_line(program, tmp_path):
    (tmp_path / "empty").write_text("")
    (tmp_path / "wide").write_text(HOSTS, encoding="utf-16")

    for flags, cause in [
        ([], "--hosts FILE is required"),
        (["--hosts", tmp_path / "missing"], "missing"),
        (["--hosts", tmp_path / "wide"], "save it as UTF-8"),
        (["--hosts", tmp_path / "empty", "--upstream", "127.0.0.1"], "it needs a port"),
    ]:
        command = [program("dns"), "--listen", "127.0.0.1:0", *flags]
        result = subprocess.run(command, capture_output=True, text=True, timeout=30)
        assert result.returncode != 0 and result.stdout == ""
        assert cause in result.stderr and result.stderr.count("\n") == 1
