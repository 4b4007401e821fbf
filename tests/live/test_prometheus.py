"""A real Prometheus that scrapes Debian's exporters, and a stand-in for the answers that it cannot be made to give."""

import json
import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import run, servers, write
from support.databases import client, manifests
from support.servers import HOST

from live import aws, live, said

FILES = {
    "apps.yaml": manifests(
        client("api", "postgres://app@orders/app", 5),
        client("blog", "mysql://app@posts/app", 5),
        client("web", "postgres://app@bouncer/app", 50),
    ),
    "connguard.yaml": """
databases:
  orders: {engine: postgres, max_connections: 200, match: [orders]}
  posts: {engine: mariadb, max_connections: 200, match: [posts]}
poolers:
  bouncer: {database: orders, server_connections: 2, client_connections: 100}
""",
}
# Debian's exporter for PgBouncer fails on today's SHOW STATS, so a page with the usual exporter's names stands in.
BOUNCER_METRICS = """\
pgbouncer_pools_client_active_connections{database="app",user="app"} 4
pgbouncer_pools_client_waiting_connections{database="app",user="app"} 3
pgbouncer_pools_client_active_connections{database="app",user="bi"} 2
pgbouncer_pools_client_active_connections{database="pgbouncer",user="stats"} 1
"""


def serve(stack, program, arguments, files=None, **variables):
    """Its address. {} in an argument stands for that."""
    folder, port = stack.enter_context(servers.server_folder()), servers.free_port()
    write(folder, files or {})
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), servers.find_program(program)]
    command += [each.format(f"{HOST}:{port}") for each in arguments]
    stack.enter_context(servers.running(command, folder, lambda: socket.create_connection((HOST, port))))
    return f"{HOST}:{port}"


def marks(scanned):
    return {mark["target"]: mark["value"] for mark in scanned["observed"]}


def test_the_marks_of_real_exporters_outlast_the_load(tmp_path):
    with ExitStack() as stack:
        postgres, mariadb = stack.enter_context(servers.postgres()), stack.enter_context(servers.mariadb())
        listen, dsn = ["--web.listen-address={}"], postgres.url("postgres", "postgres") + "?sslmode=disable"
        login = f"admin:{servers.PASSWORD}@({HOST}:{mariadb.port})/"
        exporters = {
            "pg": serve(stack, "prometheus-postgres-exporter", listen, DATA_SOURCE_NAME=dsn),
            "my": serve(stack, "prometheus-mysqld-exporter", listen, DATA_SOURCE_NAME=login),
            "bouncer": stack.enter_context(stand_in((200, BOUNCER_METRICS)))[0].removeprefix("http://"),
        }
        jobs = [{"job_name": job, "static_configs": [{"targets": [address]}]} for job, address in exporters.items()]
        config = {"config.yml": json.dumps({"global": {"scrape_interval": "3s"}, "scrape_configs": jobs})}
        options = [*listen, "--config.file=config.yml", "--storage.tsdb.path=data"]
        arguments = write(tmp_path, FILES), "--prometheus", f"http://{serve(stack, 'prometheus', options, config)}"
        with ExitStack() as load:
            for server, number in ((postgres, 20), (mariadb, 3)):
                for _ in range(number):
                    load.enter_context(closing(server.connect()))
            deadline = time.monotonic() + 180
            while len(marks(live(*arguments))) < 3:
                assert time.monotonic() < deadline, live(*arguments)["findings"]
                time.sleep(1)
        scanned = live(*arguments)
        seen = marks(scanned)
        # The exporters' own sessions come on top.
        assert seen["bouncer"] == 9 and 20 <= seen["orders"] <= 24 and 3 <= seen["posts"] <= 5
        (message,) = said(scanned, "observed-above-prediction")
        assert message.startswith(f"orders had {seen['orders']} connections on ") and message.endswith("peak is 7.")
        narrowed = live(*arguments, "--series", 'orders=job="pg"', "--series", 'posts=job="none"')
        assert marks(narrowed).keys() == {"orders", "bouncer"}
        assert "no figures for posts" in said(narrowed, "no-history")[0]


@contextmanager
def stand_in(*answers):
    """Each answer is a status and a body; the last one stays."""
    pending, headers = list(answers), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = pending.pop(0) if pending[1:] else pending[0]
            headers.append(self.headers.get("Authorization"))
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}", headers
        finally:
            server.shutdown()


def vector(*series, **more):
    result = [{"metric": {"connguard_exporter": "postgres", **labels}, "value": [0, str(n)]} for labels, n in series]
    return 200, json.dumps({"status": "success", "data": {"result": result}, **more})


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((403, ""), "access is denied"),
        ((429, ""), "kept throttling"),
        ((302, ""), "redirects"),
        ((200, "<html>"), "not that of Prometheus"),
        (vector(), "no series that fits"),
        (vector(({"job": "a"}, 1), ({"job": "b"}, 1)), "no series that fits"),
        (vector(({"job": "orders"}, 1), warnings=["a store is down"]), "partial"),
    ],
)
def test_an_answer_without_figures_is_a_gap(tmp_path, answer, cause):
    with stand_in(answer) as (url, _):
        scanned = live(write(tmp_path, FILES), "--prometheus", url)
    assert (scanned["exit"], scanned["observed"]) == (3, []) and cause in said(scanned, "live-unread")[0]


def test_a_throttled_request_is_retried_and_every_day_counts(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_TOKEN", "token-for-tests")
    days = [vector(({"server": "orders.internal:5432"}, n), ({"server": "billing:5432"}, 90)) for n in (3, 6, 4)]
    with stand_in((429, ""), *days) as (url, headers):
        scanned = live(write(tmp_path, FILES), "--prometheus", url)
    assert (scanned["exit"], marks(scanned), set(headers)) == (0, {"orders": 6}, {"Bearer token-for-tests"})


def test_a_password_in_the_url_is_never_printed(tmp_path):
    url = aws.closed_port().replace("//", "//me:hunter2@")
    for given, exit_code in ((url, 3), (f"{url}/?x=1", 2)):
        done = run(write(tmp_path, FILES), "live", "--prometheus", given)
        assert done.exit_code == exit_code and "hunter2" not in done.output
