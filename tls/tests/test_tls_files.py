"""Certificate and key files as people have them: each works, or is refused with its cause."""

import subprocess

import pytest
from testing.certificates import openssl

pytestmark = pytest.mark.one_configuration
BEGIN = b"-----BEGIN"


@pytest.fixture
def refusal(program):
    def run(*flags):
        command = [program("hello"), "--listen", "127.0.0.1:0", *flags]
        result = subprocess.run(command, capture_output=True, text=True, timeout=30)
        assert result.returncode != 0 and result.stdout == ""
        assert result.stderr.count("\n") == 1
        return result.stderr

    return run


def reverse(chain):
    return b"".join(BEGIN + block for block in reversed(chain.split(BEGIN)[1:]))


GOOD = {
    "key last": lambda chain, key: chain + key,
    "key first": lambda chain, key: key + chain,
    "leaf last": lambda chain, key: reverse(chain) + key,
    "from Notepad": lambda chain, key: b"\xef\xbb\xbf" + (chain + key).replace(b"\n", b"\r\n"),
    "with comments": lambda chain, key: (chain + key).replace(BEGIN, b"\nBag: x\n" + BEGIN),
    "trailing spaces": lambda chain, key: (chain + key).replace(b"\n", b"  \n").rstrip(),
    "traditional key": lambda chain, key: chain + openssl("pkey", "-traditional", stdin=key),
}


@pytest.mark.parametrize("form", GOOD)
def test_the_whole_chain_is_served(start_server, certificate, tmp_path, form):
    path = tmp_path / "both é.pem"
    path.write_bytes(GOOD[form](certificate.chain.read_bytes(), certificate.key.read_bytes()))
    server = start_server("hello", "--cert", path)
    certificate.client_context().wrap_socket(server.connect(), server_hostname="localhost").close()


BAD_CHAINS = {
    "it is empty": lambda chain: b"",
    "it has no line": lambda chain: b"hello\n",
    "it is not PEM text": lambda chain: openssl("x509", "-outform", "DER", stdin=chain),
    "or UTF-16": lambda chain: chain.decode().encode("utf-16"),
    "is damaged": lambda chain: chain[:-100],
    "it must be whole": lambda chain: chain.replace(b"\n" + BEGIN, BEGIN),
    "at the start of a line": lambda chain: chain.replace(b"\n" + BEGIN, b"\n  " + BEGIN),
    "larger than 16 MiB": lambda chain: chain + b"\n" * (16 << 20),
}


@pytest.mark.parametrize("cause", BAD_CHAINS)
def test_a_bad_chain_is_named(refusal, certificate, tmp_path, cause):
    path = tmp_path / "chain.pem"
    path.write_bytes(BAD_CHAINS[cause](certificate.chain.read_bytes()))
    message = refusal("--cert", path, "--key", certificate.key)
    assert f"load certificate {path}: " in message and cause in message


def test_missing_and_misplaced_files_are_named(refusal, certificate, tmp_path):
    chain, key, absent = certificate.chain, certificate.key, tmp_path / "absent"
    assert f"certificate {absent}: No such file" in refusal("--cert", absent, "--key", key)
    assert f"key {absent}: No such file" in refusal("--cert", chain, "--key", absent)
    assert f"key {tmp_path}: Is a directory" in refusal("--cert", chain, "--key", tmp_path)
    assert f"roots {absent}: No such file" in refusal(*certificate.flags, "--client-ca", absent)
    assert "a private key, but no certificate" in refusal("--cert", key, "--key", chain)
    assert f"key {chain}: it has no private key" in refusal("--cert", chain)


def test_flags_that_would_leave_the_server_open_are_refused(refusal, certificate):
    assert "--key: give one for each --cert" in refusal("--key", certificate.key)
    assert "--client-ca: it needs --cert" in refusal("--client-ca", certificate.root)


def test_unfit_certificates_are_refused(refusal, certificate, authority):
    expired = authority.issue("expired", days=-1)
    assert f"{expired.chain}: it expired on 20" in refusal(*expired.flags)
    assert "too weak" in refusal(*authority.issue("weak", key=["rsa:1024"]).flags)

    message = refusal("--cert", certificate.chain, "--key", expired.key)
    assert f"{expired.key}: it does not match the certificate {certificate.chain}" in message


@pytest.mark.parametrize("form", [[], ["-traditional"]])
def test_an_encrypted_key_never_prompts(refusal, certificate, tmp_path, form):
    path = tmp_path / "key.pem"
    openssl("pkey", *form, "-in", certificate.key, "-aes128", "-passout=pass:secret", "-out", path)
    message = refusal("--cert", certificate.chain, "--key", path)
    assert f"{path}: it is encrypted, and no passphrase was given" in message
