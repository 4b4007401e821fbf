"""Small applications are driven as hard as they go, and the server's own count is compared with the scan's."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from support import ends, named, report, require, write
from support.servers import HOST, postgres

APPS = Path(__file__).parent / "apps"
NODE_PATH = os.environ.get("NODE_PATH", str(Path(sys.prefix, "node_modules")))
QUIET_SECONDS = 1.5  # how long the count has to stay put


@pytest.fixture(scope="module")
def server():
    with postgres(max_connections=120) as running:
        yield running


def need(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def predicted(root, app, command, env):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    container = {"name": app, "image": f"{app}:1", "command": command, "env": variables}
    spec = {"template": {"spec": {"containers": [container]}}}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": app}, "spec": spec}
    shutil.copytree(APPS / app, root / app)
    write(root, {"deployment.yaml": json.dumps(deployment), f"{app}/Dockerfile": "FROM scratch\nCOPY . .\n"})
    (connection,) = named(report(root, "--max-connections", "120"), "workload", app)["connections"]
    return ends(connection["per_instance"])


@contextmanager
def blocked(server):
    """Every query of the applications waits for this lock, so no connection is ever handed back."""
    with server.connect("postgres") as admin:
        admin.execute("SELECT pg_advisory_lock(1)")
        yield admin
        admin.execute("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = %s", [server.user])


@contextmanager
def started(command, folder, env, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**env, "PATH": path, "NODE_PATH": NODE_PATH, "HOME": str(folder)}
    process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **options)
    try:
        yield
    finally:
        os.killpg(process.pid, 9)
        process.wait()


def plateau(server, admin, expected):
    """The count, once it has reached what is expected and stopped growing, or after a minute."""
    count, changed, deadline = 0, time.monotonic(), time.monotonic() + 60
    while time.monotonic() < deadline and (count < expected or time.monotonic() < changed + QUIET_SECONDS):
        time.sleep(0.05)
        if (now := server.sessions(admin)) != count:
            count, changed = now, time.monotonic()
    return count


@pytest.mark.parametrize(
    ("app", "command", "env", "expected"),
    [
        ("node-postgres", ["node", "main.js"], {}, 10),
        ("node-postgres", ["node", "main.js"], {"SLOTS": "0"}, 10),
        ("node-postgres", ["node", "main.js"], {"SLOTS": "23"}, 23),
        ("asyncpg", ["python", "main.py"], {}, 10),
        ("asyncpg", ["python", "main.py"], {"SLOTS": "7"}, 14),
    ],
)
def test_one_process(server, tmp_path, app, command, env, expected):
    if app == "asyncpg":
        need(find_spec("asyncpg"), "asyncpg")
    else:
        require("node")
        need(any(Path(folder, "pg").is_dir() for folder in NODE_PATH.split(os.pathsep)), "the npm package pg")
    env = {"DATABASE_URL": server.dsn, **env}
    prediction = predicted(tmp_path, app, command, env)
    with blocked(server) as admin, started(command, tmp_path / app, env):
        held = plateau(server, admin, expected)
    assert prediction == (held, held) == (expected, expected)


@pytest.mark.parametrize(("env", "expected"), [({}, 2 * (5 + 10)), ({"SLOTS": "2"}, 2 * (2 + 10))])
def test_sqlalchemy_under_gunicorn(server, tmp_path, env, expected):
    need(find_spec("sqlalchemy") and find_spec("gunicorn"), "SQLAlchemy or gunicorn")
    env = {"DATABASE_URL": server.dsn.replace("postgresql:", "postgresql+psycopg:"), **env}
    client = build_opener(ProxyHandler({}))

    def request(port):
        with suppress(OSError):
            client.open(f"http://{HOST}:{port}/", timeout=90).close()

    with socket.create_server((HOST, 0), backlog=200) as listener, ThreadPoolExecutor(60) as visitors:
        # A worker takes no more requests than its connection limit, so both get more than their pools hold.
        limits = ["--workers", "2", "--threads", "20", "--worker-connections", "25"]
        command = ["gunicorn", *limits, "--bind", f"fd://{listener.fileno()}", "main:app"]
        prediction = predicted(tmp_path, "sqlalchemy", command, env)
        with blocked(server) as admin, started(command, tmp_path / "sqlalchemy", env, pass_fds=[listener.fileno()]):
            visitors.map(request, [listener.getsockname()[1]] * 60)
            held = plateau(server, admin, expected)
        listener.close()
    assert prediction == (held, held) == (expected, expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("granian --interface wsgi --host {host} --port {port} --blocking-threads 7 main:app", 7),
        ("granian --interface wsgi --host {host} --port {port} --backpressure 12 main:app", 6),
        ("uwsgi --http-socket {host}:{port} --yaml uwsgi.yaml", 3 * 4),
    ],
)
def test_django_has_one_for_each_thread(server, tmp_path, line, expected):
    need(all(map(find_spec, ("django", "granian", "pyuwsgi"))), "Django, Granian or uWSGI")
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command, env = line.format(host=HOST, port=port).split(), {"DATABASE_URL": server.dsn}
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
