"""Node as a TLS client and as a TLS server."""

import subprocess

import pytest

pytestmark = pytest.mark.one_configuration
VERSIONS = ["TLSv1.2", "TLSv1.3"]

CLIENT = """
const [url, root, maxVersion] = process.argv.slice(1);
const https = require("https");
const agent = new https.Agent({ ca: require("fs").readFileSync(root), maxVersion });
const visit = then => https.get(url, { agent }, response => {
    const about = `${response.socket.getProtocol()} ${response.socket.isSessionReused()}`;
    response.on("data", body => console.log(`${about} ${body}`)).on("end", then);
});
visit(() => visit(() => {}));
"""

SERVER = """
const [cert, key] = process.argv.slice(1, 3).map(path => require("fs").readFileSync(path));
const options = { cert, key, maxVersion: process.argv[3], ALPNProtocols: ["b"] };
const server = require("tls").createServer(options, peer => peer.once("data", x => peer.end(x)));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_node_is_served_and_resumes(start_server, certificate, version):
    server = start_server("hello", *certificate.flags)
    command = ["node", "-e", CLIENT, f"{server.url}/plaintext", certificate.root, version]
    output = subprocess.check_output(command, text=True, timeout=30)
    assert output == f"{version} false Hello, World!\n{version} true Hello, World!\n"


@pytest.mark.parametrize("version", VERSIONS)
def test_node_serves_and_resumes(program, certificate, version):
    command = ["node", "-e", SERVER, certificate.chain, certificate.key, version]
    client = [program("tls-client"), "--cacert", certificate.root, "--alpn", "a,b", "--twice"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client += ["--send", "ping", f"localhost:{int(server.stdout.readline())}"]
            output = subprocess.check_output(client, text=True, timeout=30)
        finally:
            server.kill()

    visits = [f"{version} {kind} alpn=b CN=server\nping" for kind in ("new", "resumed")]
    assert output == "".join(visits)
