"""Runners are started for real, with a connection for each thread, and the server's count is compared."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from urllib.request import ProxyHandler, build_opener

import pytest
from support.servers import HOST, postgres
from test_saturation import blocked, need, plateau, predicted, started

COMMANDS = {
    "granian": "granian --interface wsgi --host {host} --port {port} --blocking-threads 7 main:app",
    "granian by backpressure": "granian --interface wsgi --host {host} --port {port} --backpressure 12 main:app",
    "uwsgi with YAML": "uwsgi --http-socket {host}:{port} --yaml uwsgi.yaml",
}


@pytest.fixture(scope="module")
def server():
    with postgres(max_connections=120) as running:
        yield running


@pytest.mark.parametrize(("name", "expected"), [("granian", 7), ("granian by backpressure", 6), ("uwsgi with YAML", 12)])
def test_django(server, tmp_path, name, expected):
    need(all(map(find_spec, ("django", "granian", "pyuwsgi"))), "Django, Granian or uWSGI")
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command, env = COMMANDS[name].format(host=HOST, port=port).split(), {"DATABASE_URL": server.dsn}
    client, is_over = build_opener(ProxyHandler({})), False

    def visit():
        while not is_over:
            with suppress(OSError):
                client.open(f"http://{HOST}:{port}/", timeout=90).close()
            time.sleep(0.1)

    prediction = predicted(tmp_path, "django", command, env)
    with ThreadPoolExecutor(30) as visitors, blocked(server) as admin, started(command, tmp_path / "django", env):
        for _ in range(30):
            visitors.submit(visit)
        try:
            held = plateau(server, admin, expected)
        finally:
            is_over = True
    assert prediction == (held, held) == (expected, expected)
