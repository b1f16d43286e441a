"""Chromium uses `httpbin` over HTTP/2."""

import pytest

SCRIPT = """
const [done] = arguments;
const text = async (path, options) => (await fetch(path, options)).text();

async function visit() {
    document.cookie = "a=1";
    document.cookie = "b=2";
    const abandon = new AbortController();
    const abandoned = Array.from({length: 100},
                                 () => text("/delay/600000", abandon).catch(String));
    setTimeout(() => abandon.abort(), 50);

    const body = "x".repeat(3000000);
    const report = {
        together: [...new Set(await Promise.all(Array.from({length: 300}, () => text("/delay/1",
                                                                   {cache: "no-store"}))))],
        cookies: (await text("/headers")).match(/^cookie:.*/gm),
        echoed: await text("/echo", {method: "POST", body}) === body,
        refused: (await fetch("/status/401", {method: "POST", body})).status,
        event: await new Promise(arrived => {
            new EventSource("/events").onmessage = event => arrived(event.type);
        }),
        socket: await new Promise(arrived => {
            const socket = new WebSocket(`wss://${location.host}/ws`);
            socket.onopen = () => socket.send("beside");
            socket.onmessage = event => arrived(event.data);
        }),
        version: performance.getEntriesByType("navigation")[0].nextHopProtocol,
    };
    await Promise.all(abandoned);
    return report;
}
visit().then(done, error => done(String(error)));
"""


@pytest.mark.one_configuration
def test_a_page_multiplexes_uploads_cancels_and_listens(start_server, certificate, browser):
    server = start_server("httpbin", *certificate.flags)
    browser.execute_cdp_cmd("Security.setIgnoreCertificateErrors", {"ignore": True})
    browser.get(f"{server.url}/headers")

    assert browser.execute_async_script(SCRIPT) == {
        "together": ["ok"],
        "cookies": ["cookie: a=1; b=2"],
        "echoed": True,
        "refused": 401,
        "event": "message",
        "socket": "beside",
        "version": "h2",
    }
