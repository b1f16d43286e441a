"""Name lookup against dnsmasq, with a resolv.conf and a hosts file of the test's own."""

import contextlib
import os
import socket
import subprocess

import pytest
from testing.dnsmasq import dnsmasq

LONG_STRINGS = [letter * 250 for letter in "abcdef"]
RECORDS = [
    "--host-record=both.test,192.0.2.1,2001:db8::1",
    "--host-record=old.test,192.0.2.2",
    "--host-record=db.inner.test,192.0.2.3",
    "--cname=alias.test,both.test",
    "--srv-host=_imap._tcp.mail.test,spare.test,1143,20,0",
    "--srv-host=_imap._tcp.mail.test,light.test,143,10,1",
    "--srv-host=_imap._tcp.mail.test,heavy.test,993,10,9",
    "--txt-record=note.test,v=spf1,-all",
    "--txt-record=note.test,second",
    "--txt-record=long.test," + ",".join(LONG_STRINGS[:3]),
    "--txt-record=long.test," + ",".join(LONG_STRINGS[3:]),
]


@pytest.fixture(scope="module")
def port():
    with dnsmasq(*RECORDS) as chosen:
        yield chosen


@pytest.fixture
def start_lookup(program, configuration, tmp_path, port):
    """start_lookup(FLAG...) gives a function from "TYPE NAME" to the words of the answer."""
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\nsearch outer.test inner.test\n")
    files = ["--resolv-conf", tmp_path / "resolv.conf", "--hosts", tmp_path / "hosts"]

    with contextlib.ExitStack() as stack:

        def start(*flags):
            process = subprocess.Popen(
                [program("lookup"), "--port", str(port), *files, *flags],
                env={**os.environ, **configuration.environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.callback(expect_clean_exit, process)

            def look_up(request):
                print(request, file=process.stdin, flush=True)
                return process.stdout.readline().strip()

            return look_up

        yield start


def expect_clean_exit(process):
    process.communicate(timeout=30)
    assert process.returncode == 0


def test_addresses_come_by_family_and_through_aliases(start_lookup):
    look_up = start_lookup()
    assert look_up("ip both.test") == "2001:db8::1 192.0.2.1"
    assert look_up("ipv4 BOTH.test.") == "192.0.2.1"
    assert look_up("ipv6 alias.test") == "2001:db8::1"
    assert look_up("ip old.test") == "192.0.2.2"
    assert look_up("ipv6 old.test.") == "look up old.test.: the name has no such record"
    assert look_up("ip missing.test") == "look up missing.test: no such name"


def test_services_come_in_order_of_preference(start_lookup):
    look_up = start_lookup()
    expected = "heavy.test:993/10/9 light.test:143/10/1 spare.test:1143/20/0"
    assert look_up("srv _imap._tcp.mail.test") == expected
    assert look_up("srv both.test.") == "look up both.test.: the name has no such record"


def test_the_strings_of_a_text_record_are_joined(start_lookup):
    assert sorted(start_lookup()("txt note.test").split()) == ["second", "v=spf1-all"]


def test_a_reply_too_long_for_udp_comes_over_tcp(start_lookup):
    records = sorted(start_lookup()("txt long.test").split())
    assert records == ["".join(LONG_STRINGS[:3]), "".join(LONG_STRINGS[3:])]


def test_search_domains_apply_unless_a_dot_or_the_options_say_otherwise(start_lookup):
    look_up = start_lookup()
    assert look_up("ip db") == "192.0.2.3"
    assert look_up("ip db.") == "look up db.: no such name"
    assert start_lookup("--search", "")("ip db") == "look up db: no such name"
    assert start_lookup("--search", "outer.test, Test.")("ip old") == "192.0.2.2"


def test_a_server_that_is_down_is_passed_over(start_lookup):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        deaf.connect(deaf.getsockname())  # It now refuses everybody else.
        down = "%s:%d" % deaf.getsockname()

        assert start_lookup("--servers", f"{down}, 127.0.0.1")("ipv4 old.test") == "192.0.2.2"
        assert "no name server" in start_lookup("--servers", down)("ipv4 old.test")


@pytest.mark.linux_only("further loopback addresses")
def test_a_changed_resolv_conf_is_picked_up(start_lookup, port, tmp_path):
    look_up = start_lookup()
    assert look_up("ip old.test") == "192.0.2.2"

    with dnsmasq("--host-record=old.test,192.0.2.99", host="127.0.0.2", port=port):
        (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.2\n")
        assert look_up("ip old.test") == "192.0.2.99"


def test_the_hosts_file_comes_first_and_is_followed(start_lookup, tmp_path):
    look_up = start_lookup()
    assert look_up("ip old.test") == "192.0.2.2"
    assert look_up("ip app.localhost") == "::1 127.0.0.1"

    (tmp_path / "hosts").write_bytes(
        b"\xef\xbb\xbf10.0.0.1\tOld.Test other # note\r\n"
        b"not-an-address old.test\r\n"
        b"  10.0.0.2 old.test. old.test\r\n"
        b"fd00::1 old.test"
    )
    assert look_up("ip old.test") == "fd00::1 10.0.0.1 10.0.0.2"
    assert look_up("ip other") == "10.0.0.1"

    (tmp_path / "hosts").unlink()
    assert look_up("ip old.test") == "192.0.2.2"


def test_the_system_resolver_can_stand_in(start_lookup, tmp_path):
    """Only "localhost" is known to every system without a name server."""
    (tmp_path / "hosts").write_text("10.0.0.1 localhost\n")
    assert start_lookup()("ipv4 localhost") == "10.0.0.1"
    assert "127.0.0.1" in start_lookup("--system")("ipv4 localhost").split()
