"""tcp-echo from outside: its command line, its port, its clients and its end."""

import contextlib
import os
import random
import signal
import socket
import struct
import subprocess
import threading

import pytest
from testing.server import wait_until

linux_only = pytest.mark.linux_only("/proc and prlimit")


def receive_all(client):
    return b"".join(iter(lambda: client.recv(1 << 16), b""))


def assert_echoes(client):
    client.sendall(b"ping")
    assert client.recv(4, socket.MSG_WAITALL) == b"ping"


def assert_serves(server):
    with server.connect() as client:
        assert_echoes(client)


def reset(client):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def descriptor_count(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def run(program, *arguments):
    command = [program("tcp-echo"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=30)


def test_a_large_stream_comes_back_whole_after_a_half_close(start_server):
    payload = random.Random(1).randbytes(16 << 20)

    with start_server("tcp-echo").connect() as client:

        def send():
            client.sendall(payload)
            client.shutdown(socket.SHUT_WR)

        sender = threading.Thread(target=send)
        sender.start()
        echoed = receive_all(client)
        sender.join()
    assert echoed == payload


def test_a_burst_of_clients_each_get_their_own_bytes(start_server):
    server = start_server("tcp-echo")

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(300)]
        for number, client in enumerate(clients):
            client.sendall(b"%d" % number)
            client.shutdown(socket.SHUT_WR)
        assert [receive_all(client) for client in clients] == [b"%d" % n for n in range(300)]


@linux_only
def test_clients_that_reset_cost_only_their_own_connections(start_server):
    server = start_server("tcp-echo")

    with server.connect() as steady:
        assert_echoes(steady)
        before = descriptor_count(server)
        for number in range(100):
            client = server.connect()
            client.sendall(b"x" * 1000 * (number % 50))
            reset(client)

        assert_serves(server)
        assert_echoes(steady)
        wait_until(lambda: descriptor_count(server) <= before)


def test_a_client_that_never_reads_is_pushed_back_and_holds_up_nobody(start_server):
    server = start_server("tcp-echo")

    with server.connect() as flooder:
        flooder.settimeout(0.2)
        with pytest.raises(TimeoutError):
            for _ in range(4096):
                flooder.sendall(bytes(1 << 16))
        assert_serves(server)


@linux_only
def test_running_out_of_descriptors_is_logged_sparingly_and_passes(start_server):
    server = start_server("tcp-echo", prefix=["prlimit", "--nofile=40"])

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(80)]
        wait_until(lambda: "too many open files" in server.log)
        for client in clients:
            client.shutdown(socket.SHUT_WR)
        assert [receive_all(client) for client in clients] == [b""] * 80

    assert_serves(server)
    assert server.log.count("accept on port") <= 2


@pytest.fixture
def many_descriptors():
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 5000:
        pytest.skip("needs 5,000 descriptors")

    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 5000), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@linux_only
def test_accepting_stops_at_the_reserve_of_a_limit_that_was_far_off(start_server, many_descriptors):
    """The limit is high enough for a ring to begin with its own accept, and have to give it up."""
    first_reserved = 4375
    server = start_server("tcp-echo", prefix=["prlimit", "--nofile=5000"])

    with contextlib.ExitStack() as stack:
        clients = []
        for index in range(first_reserved + 20):
            clients.append(stack.enter_context(server.connect()))
            if index < 400:  # Until it has given up, the ring would take any burst whole.
                assert_echoes(clients[-1])
        wait_until(lambda: "too many open files" in server.log)

        # A look at the lowest free number holds one for a moment.
        assert len(os.listdir(f"/proc/{server.pid}/fd")) - first_reserved in (0, 1)
        for client in clients[:100]:
            client.close()
        assert_echoes(clients[-1])


@linux_only
@pytest.mark.one_configuration
def test_a_low_soft_limit_on_descriptors_is_raised(start_server):
    server = start_server("tcp-echo", prefix=["prlimit", "--nofile=40:400"])

    with contextlib.ExitStack() as stack:
        for _ in range(80):
            assert_echoes(stack.enter_context(server.connect()))


def test_a_second_process_on_the_port_fails_with_one_line(start_server, program):
    server = start_server("tcp-echo")

    second = run(program, "--listen", f"127.0.0.1:{server.port}")
    assert second.returncode == 1
    assert second.stdout == ""
    assert second.stderr.count("\n") == 1
    assert f"listen on 127.0.0.1:{server.port}: address already in use" in second.stderr
    assert_serves(server)


def test_a_restart_after_a_kill_binds_at_once(start_server):
    first = start_server("tcp-echo")

    with first.connect() as client:
        assert_echoes(client)
        first.stop(signal.SIGKILL, status=-signal.SIGKILL)
        assert_serves(start_server("tcp-echo", listen=f"127.0.0.1:{first.port}"))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_port_and_drains(start_server, signal_number):
    server = start_server("tcp-echo")

    def is_refused():
        try:
            server.connect().close()
        except (ConnectionRefusedError, ConnectionResetError):
            return True
        return False

    with server.connect() as client:
        assert_echoes(client)
        server.process.send_signal(signal_number)
        wait_until(is_refused)
        assert_echoes(client)
    server.wait()


@pytest.mark.one_configuration
def test_a_client_that_outstays_the_drain_is_cut_and_the_exit_is_clean(start_server):
    server = start_server("tcp-echo")

    with server.connect() as client:
        assert_echoes(client)
        server.stop()
        with pytest.raises(ConnectionResetError):
            client.recv(1)


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_unix_socket_replaces_an_abandoned_file_and_removes_its_own(program, tmp_path):
    with socket.socket(socket.AF_UNIX) as abandoned:
        abandoned.bind(str(tmp_path / "s"))

    command = [program("tcp-echo").resolve(), "--listen", "unix:s"]
    with running(command, cwd=tmp_path) as ready:
        assert ready == "listening on tcp://unix:s\n"
        assert "in use" in run(program, "--listen", f"unix:{tmp_path}/s").stderr
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(tmp_path / "s"))
            assert_echoes(client)
    assert not (tmp_path / "s").exists()


def test_a_unix_socket_never_replaces_another_kind_of_file(program, tmp_path):
    path = tmp_path / "s"
    path.write_text("precious")

    assert "in use" in run(program, "--listen", f"unix:{path}").stderr
    assert path.read_text() == "precious"


@pytest.mark.parametrize("name, index", [("", 0), ("admin", 1)])
def test_it_serves_a_socket_that_systemd_passed(program, configuration, name, index):
    script = 'LISTEN_PID=$$ LISTEN_FDS=2 LISTEN_FDNAMES=web:admin exec "$@" 3<&0 4<&2 2>&1'
    command = ["sh", "-c", script, "sh", program("tcp-echo"), "--listen", f"systemd:{name}"]
    environment = {**os.environ, **configuration.environment}

    with socket.create_server(("127.0.0.1", 0)) as web:
        with socket.create_server(("127.0.0.1", 0)) as admin:
            address = [web, admin][index].getsockname()
            with running(command, stdin=web, stderr=admin, env=environment) as ready:
                assert ready == f"listening on tcp://127.0.0.1:{address[1]}\n"
                with socket.create_connection(address, timeout=30) as client:
                    assert_echoes(client)


def test_help_lists_the_flags(program):
    result = run(program, "--help")
    assert result.returncode == 0
    assert "--listen HOST:PORT" in result.stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--bogus"], "bad option --bogus"),
        (["-z"], "bad option -z"),
        (["--listen"], "--listen needs a value"),
        (["extra"], 'unexpected argument "extra"'),
        (["--listen", "8080"], "needs a port"),
        (["--listen=127.0.0.1:65536"], "from 0 to 65535"),
        (["--listen", "example.test:0"], "not an IP address"),
        (["--listen", "systemd:"], "no socket was passed"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(program, arguments, message):
    result = run(program, *arguments)
    assert result.returncode != 0
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
