"""How to start Weft's examples, and each kind of peer."""

from pathlib import Path

from .processes import Command, Launch, Launcher

PEERS = Path(__file__).parents[1] / "peers"


def weft(example: str, *arguments: str, **environment: str) -> Launcher:
    """Weft counts its usable cores by itself, as it would for a user."""

    def command(launch: Launch) -> Command:
        program = launch.build / "bin" / example
        address = f"127.0.0.1:{launch.port}"
        return Command([program, "--listen", address, *arguments], environment, announces=True)

    return command


def peer(name: str, *arguments: str) -> Launcher:
    """A program from peers/, which takes a port and a number of threads."""
    return lambda launch: Command(
        [launch.build / "peers" / name, str(launch.port), str(launch.workers), *arguments]
    )


def floor(name: str) -> Launcher:
    """A program from peers/ that has only ever one thread."""
    return lambda launch: Command([launch.build / "peers" / name, str(launch.port)])


def nginx(directives: str, listen_options: str = "", beside: str = "") -> Launcher:
    """nginx with one `server` block that holds `directives`, and the blocks in `beside`."""

    def command(launch: Launch) -> Command:
        listen = f"listen 127.0.0.1:{launch.port} reuseport backlog=65535 {listen_options};"
        text = (PEERS / "nginx.conf").read_text()
        text = text.replace("@workers@", str(launch.workers))
        text = text.replace("@server@", f"{beside} server {{ {listen} {directives} }}")
        (launch.folder / "nginx.conf").write_text(text)
        return Command(["/usr/sbin/nginx", "-e", "stderr", "-p", launch.folder, "-c", "nginx.conf"])

    return command
