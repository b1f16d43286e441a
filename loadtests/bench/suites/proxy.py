"""A reverse proxy with pooled connections to one upstream."""

from dataclasses import replace

from .. import wrk
from ..model import CPU, Options, Row, Sample, Target
from ..processes import OTHER_CORE, SERVER_CORE, Launcher, running
from ..servers import floor, nginx, weft
from . import features
from .application import FEW_CONNECTIONS, MIB
from .http1 import GREETING, PATH

# nginx is set to add the same fields that Weft's proxy does.
NGINX_LOCATION = """
location / {
    proxy_pass http://pool;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_set_header X-Forwarded-Proto $scheme;
    proxy_set_header X-Forwarded-Host $http_host;
}"""

# Or it would pass large bodies through files.
NGINX_STREAMING = """
client_max_body_size 0; proxy_request_buffering off; client_body_buffer_size 64k;
proxy_buffering off; proxy_buffer_size 64k; proxy_buffers 4 64k;
"""


def proxies(upstream: str, nginx_settings: str = "") -> dict[str, Launcher]:
    pool = f"upstream pool {{ server {upstream}; keepalive 256; keepalive_requests 1000000000; }}"
    flags = ["--upstream", f"http://{upstream}"]
    return {
        "nginx": nginx(nginx_settings + NGINX_LOCATION, beside=pool),
        "weft": weft("proxy", *flags),
        "weft-epoll": weft("proxy", *flags, WEFT_BACKEND="epoll"),
    }


def measure(name: str, options: Options) -> Sample:
    with running(floor("floor"), OTHER_CORE, options.build) as upstream:
        launcher = proxies(f"127.0.0.1:{upstream.port}")[name]
        with running(launcher, SERVER_CORE, options.build) as proxy:
            url = f"http://127.0.0.1:{proxy.port}{PATH}"
            return wrk.measure(proxy, url, wrk.Load(), GREETING, options.seconds)


def measure_large(name: str, options: Options) -> Sample:
    body = bytes(MIB)
    load = replace(FEW_CONNECTIONS, requests=[wrk.request("POST /echo", body=body)])
    with running(weft("http-bench"), OTHER_CORE, options.build) as upstream:
        launcher = proxies(f"127.0.0.1:{upstream.port}", NGINX_STREAMING)[name]
        return features.measure(launcher, load, body, options)


ROWS = [
    Row(
        "proxy",
        "Reverse proxy, 64 connections, the upstream on wrk's core",
        ["nginx", "weft", "weft-epoll"],
        measure,
        targets=[Target(CPU, 0.76, ["nginx"])],
    ),
    Row(
        "proxy-1m",
        "Reverse proxy, a body of 1 MiB each way",
        ["nginx", "weft"],
        measure_large,
        targets=[Target(CPU, 1, ["nginx"])],
    ),
]
