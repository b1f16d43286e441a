"""Makes throwaway certificates with the openssl command."""

import ssl
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LOOPBACK_NAMES = "DNS:localhost,IP:127.0.0.1,IP:::1"
ECDSA = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")


def openssl(*arguments: str | Path, stdin: bytes = b"") -> bytes:
    result = subprocess.run(["openssl", *arguments], input=stdin, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


@dataclass(frozen=True)
class Certificate:
    """`chain` is a file of it and its intermediates, and `root` one of the root above them."""

    chain: Path
    key: Path
    root: Path

    @property
    def flags(self) -> list[str]:
        """For an example server, or for curl."""
        return ["--cert", str(self.chain), "--key", str(self.key)]

    def client_context(self) -> ssl.SSLContext:
        """For a Python client that trusts its root, and tells a cut stream from a whole one."""
        context = ssl.create_default_context(cafile=self.root)
        context.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
        return context

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.chain, self.key)
        return context


class Authority:
    """A root, and an intermediate under it that issues the certificates."""

    def __init__(self, folder: Path, name: str = "Test") -> None:
        self.folder = folder
        self.root = folder / f"{name} root.pem"
        powers = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
        root = self._sign(f"{name} root", powers, None)
        self._intermediate = self._sign(f"{name} intermediate", powers, root)

    def issue(
        self, name: str, names: str = LOOPBACK_NAMES, days: int = 2, key: Sequence[str] = ECDSA
    ) -> Certificate:
        """With negative `days` it has expired. `key` is for `openssl req -newkey`."""
        leaf = self._sign(name, [f"subjectAltName={names}"], self._intermediate, days, key)
        leaf.chain.write_bytes(leaf.chain.read_bytes() + self._intermediate.chain.read_bytes())
        return leaf

    def _sign(
        self,
        name: str,
        extensions: Sequence[str],
        issuer: Certificate | None,
        days: int = 2,
        key: Sequence[str] = ECDSA,
    ) -> Certificate:
        made = Certificate(self.folder / f"{name}.pem", self.folder / f"{name}.key", self.root)
        request = openssl(
            *("req", "-new", "-noenc", "-newkey", *key, "-keyout", str(made.key)),
            *("-subj", f"/CN={name}", *(f"-addext={extension}" for extension in extensions)),
        )

        signer: list[str | Path] = ["-key", made.key]
        if issuer:
            signer = ["-CA", issuer.chain, "-CAkey", issuer.key]
        command = ("x509", "-req", "-copy_extensions=copy", f"-days={days}")
        made.chain.write_bytes(openssl(*command, *signer, stdin=request))
        return made
