"""The udp-echo example, driven by plain sockets."""

import contextlib
import os
import socket
import subprocess

import pytest


def client_of(address):
    client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    client.settimeout(30)
    client.connect(address)
    return client


def test_datagrams_of_any_size_come_back(start_server):
    server = start_server("udp-echo")
    assert server.scheme == "udp"

    with client_of(server.address) as client:
        for size in [0, 1, 1472, 9000, 65507]:
            data = os.urandom(size)
            client.send(data)
            assert client.recv(65536) == data


def test_each_of_many_peers_gets_its_own_datagram(start_server):
    server = start_server("udp-echo")

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(client_of(server.address)) for _ in range(100)]
        for number, client in enumerate(clients):
            client.send(b"%d" % number)
        assert [int(client.recv(100)) for client in clients] == list(range(100))


def test_a_client_that_leaves_does_not_stop_it(start_server):
    server = start_server("udp-echo", env={"WEFT_WORKERS": "1"})
    for _ in range(20):
        with client_of(server.address) as leaver:
            leaver.send(b"goodbye")

    with client_of(server.address) as client:
        client.send(b"hello")
        assert client.recv(100) == b"hello"


@pytest.mark.one_configuration
def test_a_second_server_cannot_take_a_share_of_the_port(start_server, program):
    server = start_server("udp-echo", env={"WEFT_WORKERS": "2"})
    address = f"127.0.0.1:{server.port}"

    second = subprocess.run(
        [program("udp-echo"), "--listen", address], capture_output=True, text=True, timeout=30
    )
    assert second.returncode == 1
    assert f"bind {address}: address already in use" in second.stderr


@pytest.mark.one_configuration
@pytest.mark.parametrize("name", ["udp-echo", "dns"])
def test_it_needs_neither_openssl_nor_llhttp(program, name):
    contents = program(name).read_bytes()
    assert b"libssl" not in contents and b"SSL_" not in contents and b"llhttp" not in contents
