"""Poolers that hold more connections than their clients ask for."""

import time
from contextlib import ExitStack, closing

import psycopg
import pytest
from support import ends, named, report, write
from support.databases import client, deployment, manifests, service
from support.pgpool import configuration, pgpool
from support.servers import pgbouncer, postgres

USERS = ("app", "jobs", "bi")


@pytest.fixture
def server():
    with postgres(60, USERS) as started:
        yield started


def predict(root, image, files, users):
    objects = [deployment("db", "postgres", kind="StatefulSet"), service("db"), service("pool")]
    objects += [
        deployment("pool", image, files=files),
        *(client(each, f"postgres://{each}@pool/app", 1) for each in users),
    ]
    return named(report(write(root, {"all.yaml": manifests(*objects)})), "pooler", "pool")


def most_sessions(server, wait_for, stir):
    """A slow machine gets a minute to reach the figure. Further rounds show whether it is passed."""
    with closing(server.admin()) as admin:
        seen, deadline = [0], time.monotonic() + 60
        while seen.count(wait_for) < 20 and seen[-1] <= wait_for and time.monotonic() < deadline:
            stir()
            if (count := server.sessions(admin)) > wait_for:
                time.sleep(1)  # a connection that was replaced is listed until its backend has exited
                count = server.sessions(admin)
            seen.append(count)
        return seen[-1]


@pytest.mark.parametrize("users", [USERS[:1], USERS[:2], USERS])
def test_pgpools_children_keep_a_connection_for_each_user_up_to_max_pool(server, tmp_path, users):
    settings = {"num_init_children": 4, "max_pool": 2}
    files = {"/config/pgpool.conf": configuration("db", 5432, **settings)}
    low, high = ends(predict(tmp_path, "pgpool/pgpool", files, users)["server"])

    def visit():
        for user in users:
            with closing(pooler.connect(user)) as connection:
                connection.execute("SELECT 1")

    with pgpool(server, **settings) as pooler:
        assert low == most_sessions(server, low, visit) == high == 4 * min(2, len(users))


def test_pgpool_refuses_clients_past_the_predicted_limit(server, tmp_path):
    settings = {"num_init_children": 5, "reserved_connections": 2}
    files = {"/config/pgpool.conf": configuration("db", 5432, **settings)}
    limit = predict(tmp_path, "pgpool/pgpool", files, USERS[:1])["client_limit"]["low"]
    with pgpool(server, **settings) as pooler, ExitStack() as stack:
        held, deadline = 0, time.monotonic() + 60
        while held < limit and time.monotonic() < deadline:
            try:
                stack.enter_context(closing(pooler.connect()))
                held += 1
            except psycopg.OperationalError:
                time.sleep(0.05)  # a child may still be seeing off the probe that waited for the start
        assert held == limit == 3
        with pytest.raises(psycopg.OperationalError, match="too many clients"):
            psycopg.connect(pooler.dsn, sslmode="disable")


@pytest.mark.parametrize(
    ("entry", "settings", "users", "expected"),
    [
        ("", "min_pool_size = 6", USERS[:1], 6),
        ("", "min_pool_size = 4", USERS[:2], 8),
        ("pool_size=3", "min_pool_size = 6", USERS[:1], 3),
        ("min_pool_size=5", "max_db_connections = 7", USERS[:2], 7),
    ],
)
def test_pgbouncer_fills_to_min_pool_size_for_one_idle_client(server, tmp_path, entry, settings, users, expected):
    ini = f"[databases]\napp = host={{host}} port={{port}} {entry}\n[pgbouncer]\npool_mode = transaction\n{settings}\n"
    files = {"/etc/pgbouncer/pgbouncer.ini": ini.format(host="db", port=5432)}
    low, high = ends(predict(tmp_path, "edoburu/pgbouncer", files, users)["server"])
    with pgbouncer(server, ini, users) as pooler, ExitStack() as stack:
        for user in users:
            stack.enter_context(closing(pooler.connect(user)))
        assert low == most_sessions(server, low, lambda: time.sleep(0.1)) == high == expected
