import socket
import time
from contextlib import ExitStack, closing, suppress

import psycopg
import pymysql
import pytest
from support import ends, named, report, run, servers, write
from support.manifests import deployment, stream

from live import CONFIG, aws, live, placed, said

FUNCTION = """
resource "aws_lambda_function" "checkout" {
  function_name                  = "checkout"
  reserved_concurrent_executions = %d
  environment {
    variables = { DATABASE_URL = "postgres://app@db.internal/app", DB_POOL_MAX = "2" }
  }
}
"""
POOLER = """
databases:
  main: {max_connections: 200}
poolers:
  bouncer: {database: main, match: [pgb.internal], server_connections: 10, client_connections: 500}
"""
USERS = ("app", "bi", "connguard")


@pytest.fixture(scope="module")
def postgres_server():
    with servers.postgres(40, USERS) as server:
        with server.admin() as admin:
            admin.execute("GRANT pg_read_all_stats TO connguard")
        yield server


@pytest.fixture(scope="module")
def mariadb_server():
    with servers.mariadb(40, USERS) as server:
        yield server


def drained(server):
    """A closed connection's session lingers for a moment."""
    with closing(server.admin()) as admin:
        deadline = time.monotonic() + 60
        while server.sessions(admin):
            assert time.monotonic() < deadline
            time.sleep(0.01)
    return server


@pytest.fixture
def postgres(postgres_server):
    return drained(postgres_server)


@pytest.fixture
def mariadb(mariadb_server):
    return drained(mariadb_server)


@pytest.fixture
def held():
    with ExitStack() as stack:
        yield lambda connection: stack.enter_context(closing(connection))


@pytest.fixture
def ask(tmp_path, monkeypatch):
    def ask(dsn, reserved=5, name="main", files=None):
        write(tmp_path, files or CONFIG | {"main.tf": FUNCTION % reserved})
        monkeypatch.setenv("DSN", dsn)
        scanned = live(tmp_path, "--sql", f"{name}=DSN", "--timeout", "3")
        assert servers.PASSWORD not in str(scanned) and servers.HOST not in str(scanned)
        return scanned

    return ask


def session(server, user, application=""):
    return psycopg.connect(server.url(user, "app"), application_name=application)


def groups(scanned):
    keys = ("application", "user", "state", "connections", "client")
    listed = scanned["sessions"][0]["groups"]
    return {tuple(group[key] for key in keys) for group in listed if group["user"] not in ("postgres", "admin")}


@pytest.mark.parametrize(("engine", "reserved"), [("postgres", 3), ("mariadb", 0)])
def test_a_real_ceiling_of_40_turns_a_declared_200_over(request, ask, tmp_path, engine, reserved):
    scanned = ask(request.getfixturevalue(engine).dsn, 50)
    main = named(scanned, "database", "main")
    assert (report(tmp_path)["status"], scanned["exit"], ends(main["peak"])) == ("ok", 1, (100, 100))
    assert (ends(main["max_connections"]), main["max_connections"]["origin"]) == ((40, 40), "live")
    assert ends(main["reserved"]) == (reserved, reserved)
    assert placed(scanned, "drift")[0] == (
        "main: max_connections is 200 in the config, and 40 live.",
        "connguard.yaml",
        3,
    )


def test_a_larger_class_is_no_remedy_for_a_ceiling_that_the_server_sets(postgres, ask):
    config = "databases:\n  main: {engine: postgres, instance_class: db.m7g.large}\n"
    scanned = ask(postgres.dsn, files={"connguard.yaml": config, "main.tf": FUNCTION % 50})
    assert "max_connections 40 → " in str(scanned) and "db.m7g.xlarge" not in str(scanned)


@pytest.mark.parametrize("form", ["postgresql+psycopg2://app@{}:{}/app", " host={} port={} user=app dbname=app\n"])
def test_other_spellings_of_a_dsn(postgres, ask, form):
    assert ask(form.format(servers.HOST, postgres.port))["exit"] == 0


def test_sessions_stand_beside_the_prediction(postgres, ask, held, tmp_path):
    for user, application in [("app", "checkout-7f9"), ("app", ""), *[("bi", "Metabase")] * 3]:
        held(session(postgres, user, application))
    held(session(postgres, "app", "checkout-7f9")).execute("SELECT 1")
    scanned = ask(postgres.url("connguard", "app"))
    assert groups(scanned) == {
        ("checkout-7f9", "app", "idle", 1, "checkout"),
        ("checkout-7f9", "app", "idle in transaction", 1, "checkout"),
        ("", "app", "idle", 1, "checkout"),
        ("Metabase", "bi", "idle", 3, "(unknown)"),
    }
    assert (scanned["exit"], ends(named(scanned, "database", "main")["peak"])) == (0, (10, 13))
    assert said(scanned, "unknown-client") == ["Metabase holds 3 of the connections to main, but is no known client."]
    assert said(scanned, "idle-in-transaction") == [
        "checkout-7f9 leaves 1 of the connections to main idle in transaction."
    ]
    shown = run(tmp_path, "live", "--sql", "main=DSN").stdout
    assert "main: 6 connected now, predicted peak 10" in shown and "connguard.yaml:3" in shown


def test_an_unknown_client_that_may_break_the_budget_is_not_green_until_declared(postgres, ask, held):
    for _ in range(8):
        held(session(postgres, "app", "Metabase v0.50"))
    scanned = ask(postgres.dsn, 10)
    assert (scanned["exit"], ends(named(scanned, "database", "main")["peak"])) == (3, (20, 28))
    files = {"connguard.yaml": CONFIG["connguard.yaml"] + "    others: {metabase: 8}\n"}
    scanned = ask(postgres.dsn, files=files)
    assert (scanned["exit"], said(scanned, "unknown-client")) == (1, [])


def test_more_sessions_than_predicted_raise_the_peak(postgres, ask, held):
    for _ in range(27):
        held(session(postgres, "app"))
    scanned = ask(postgres.dsn)
    assert (scanned["exit"], ends(named(scanned, "database", "main")["peak"])) == (1, (27, 27))
    assert said(scanned, "above-prediction") == ["checkout holds 27 connections to main, but its peak is 10."]


def test_without_the_grant_postgres_still_counts_other_users(postgres, ask, held):
    held(session(postgres, "app"))
    assert groups(ask(postgres.url("bi", "app"))) == {("", "app", "hidden", 1, "checkout")}


def test_mariadb_shows_other_users_only_with_process(mariadb, ask, held):
    with held(mariadb.connect("bi")).cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS orders (id int)")
        cursor.execute("BEGIN")
        cursor.execute("INSERT INTO orders VALUES (1)")
    denied = ask(mariadb.dsn)
    assert denied["exit"] == 3 and "Grant PROCESS" in said(denied, "live-unread")[0]
    assert groups(ask(mariadb.url("admin", "app"))) == {("", "bi", "idle in transaction", 1, "(unknown)")}


@pytest.mark.parametrize("start", [servers.postgres, servers.mariadb])
def test_a_server_that_is_already_full_says_so(start, ask, held, tmp_path):
    with start(10) as server:
        with suppress(psycopg.OperationalError, pymysql.OperationalError):
            while True:
                held(server.connect())
        refused = ask(server.dsn)
        assert (refused["exit"], named(refused, "database", "main")["status"]) == (1, "over")
        assert said(refused, "server-full") == ["main is already full: it refused connguard's connection."]
        assert "already full" in run(tmp_path, "live", "--sql", "main=DSN").stdout
        assert "ordinary slots" in said(ask(server.url(server.superuser, "app")), "server-full")[0]


def test_postgres_gets_one_read_only_connection(ask, tmp_path_factory):
    logging = {"logging_collector": "on", "log_statement": "all", "log_connections": "on", "log_line_prefix": "%u "}
    with servers.postgres(**logging) as server, server.admin() as admin:
        ask(server.dsn)
        log = ""
        while "COMMIT" not in log:
            log = admin.execute("SELECT pg_read_file(pg_current_logfile())").fetchone()[0]
    lines = [line for line in log.replace("\n\t", " ").splitlines() if line.startswith("app ")]
    assert len([line for line in lines if "connection authorized" in line]) == 1
    statements = [line.split(":", 2)[2].strip() for line in lines if "statement:" in line or "execute" in line]
    assert statements[:2] == ["BEGIN READ ONLY", "SET LOCAL statement_timeout = 3000"]
    assert {statement.split()[0] for statement in statements[2:]} == {"SELECT", "WITH", "COMMIT"}


def test_mariadb_gets_one_read_only_connection(mariadb, ask, held):
    with held(mariadb.admin()).cursor() as cursor:
        cursor.execute("SET GLOBAL log_output = 'TABLE', general_log = 1")
        ask(mariadb.dsn)
        cursor.execute("SET GLOBAL general_log = 0")
        cursor.execute(
            "SELECT thread_id, argument FROM mysql.general_log WHERE user_host LIKE 'app[%' AND argument > ''"
        )
        log = cursor.fetchall()
    assert len({thread for thread, _ in log}) == 1
    statements = [text for _, text in log if not text.startswith(("SET NAMES", "SET AUTOCOMMIT"))]
    assert statements[0] == "START TRANSACTION READ ONLY"
    assert {text.split()[0] for text in statements[1:]} == {"SELECT", "SHOW"}


def test_pgbouncers_console_gives_its_cap_and_client_limit(postgres, ask, held):
    app = deployment("api", 8, {"DATABASE_URL": "postgres://app@pgb.internal/app", "DB_POOL": 10})
    files = {"connguard.yaml": POOLER, "api.yaml": stream(app)}
    settings = {"default_pool_size": 30, "max_client_conn": 50, "pool_mode": "transaction", "stats_users": "connguard"}
    with servers.pgbouncer(postgres, users=USERS, **settings) as pooler:
        console = pooler.url("connguard", "pgbouncer")
        idle = ask(console, name="bouncer", files=files)
        assert (idle["exit"], ends(named(idle, "pooler", "bouncer")["server"])) == (1, (30, 30))
        assert said(idle, "drift") == [
            "bouncer: the client limit is 500 in the config, and 50 live.",
            "bouncer: the cap is 10 in the config, and 30 live.",
        ]
        held(session(pooler, "bi", "Metabase"))
        busy = ask(console, name="bouncer", files=files)
        assert ends(named(busy, "pooler", "bouncer")["server"]) == (60, 60)
        assert groups(busy) == {("Metabase", "bi", "active", 1, "(unknown)")}
        assert "stats_users" in said(ask(pooler.url("bi", "pgbouncer"), name="bouncer", files=files), "live-unread")[0]
        assert "console" in said(ask(pooler.dsn, name="bouncer", files=files), "live-unread")[0]
        assert ends(named(ask(pooler.dsn, files=files), "database", "main")["max_connections"]) == (40, 40)


def test_a_query_that_a_pooler_queues_times_out(postgres, ask, held):
    with servers.pgbouncer(postgres, default_pool_size=1) as pooler:
        held(pooler.connect()).execute("SELECT 1")
        assert "timed out" in said(ask(pooler.dsn), "live-unread")[0]


@pytest.mark.parametrize("scheme", ["postgres", "mysql"])
def test_a_silent_or_absent_server_is_a_gap(ask, scheme):
    with socket.create_server((servers.HOST, 0)) as silent:
        scanned = ask(f"{scheme}://app:{servers.PASSWORD}@{servers.HOST}:{silent.getsockname()[1]}/app")
    assert scanned["exit"] == 3 and "timed out" in said(scanned, "live-unread")[0]
    assert "unreachable" in said(ask(aws.closed_port().replace("http", scheme)), "live-unread")[0]


@pytest.mark.parametrize("engine", ["postgres", "mariadb"])
def test_a_rejected_login_is_a_gap(request, ask, engine):
    scanned = ask(request.getfixturevalue(engine).url("stranger", "app"))
    assert scanned["exit"] == 3 and "login was rejected" in said(scanned, "live-unread")[0]


def test_required_tls_is_not_dropped(mariadb, ask):
    assert "TLS" in said(ask(f"{mariadb.dsn}?ssl-mode=REQUIRED"), "live-unread")[0]


@pytest.mark.parametrize(
    "dsn", ["test-only", "mysql://app:test-only@127.0.0.1:port/app", "redis://:test-only@127.0.0.1"]
)
def test_a_broken_dsn_is_a_gap_that_does_not_quote_it(ask, dsn):
    assert "is not a postgresql:// or mysql:// URL" in said(ask(dsn), "live-unread")[0]


def test_a_host_name_is_not_taken_for_the_cause(ask):
    dsn = f"host=database-1.ssl.invalid hostaddr={servers.HOST} port={aws.closed_port().rpartition(':')[2]}"
    assert "unreachable" in said(ask(dsn), "live-unread")[0]


def test_a_pooler_at_its_client_limit_is_full(postgres, ask, held):
    with servers.pgbouncer(postgres, users=USERS, max_client_conn=2, stats_users="connguard") as pooler:
        held(pooler.connect())
        held(pooler.connect())
        scanned = ask(pooler.url("connguard", "pgbouncer"), name="bouncer", files={"connguard.yaml": POOLER})
    assert scanned["exit"] == 1 and said(scanned, "server-full")[0].startswith("bouncer is already full")


def test_init_writes_the_real_ceiling(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("DSN", postgres.dsn)
    done = run(write(tmp_path, {"main.tf": FUNCTION % 5}), "init", "--sql", "db.internal=DSN")
    assert done.exit_code == 0 and servers.PASSWORD not in (tmp_path / "connguard.yaml").read_text()
    assert ends(named(report(tmp_path), "database", "db.internal")["max_connections"]) == (40, 40)


def test_a_pooler_in_front_does_not_hide_an_unknown_client(postgres, ask, held):
    app = deployment("api", 8, {"DATABASE_URL": "postgres://app@pgb.internal/app"})
    held(session(postgres, "app", "api"))
    held(session(postgres, "app", "Metabase"))
    assert groups(ask(postgres.dsn, files={"connguard.yaml": POOLER, "api.yaml": stream(app)})) == {
        ("api", "app", "idle", 1, "bouncer"),
        ("Metabase", "app", "idle", 1, "(unknown)"),
    }


def test_others_at_zero_says_that_a_name_is_counted_already(postgres, ask, held):
    held(session(postgres, "app", "storefront"))
    config = CONFIG["connguard.yaml"] + "    others: {storefront: 0}\n"
    scanned = ask(postgres.dsn, files={"connguard.yaml": config, "main.tf": FUNCTION % 5})
    assert ends(named(scanned, "database", "main")["peak"]) == (10, 10)
    assert not said(scanned, "unknown-client") + said(scanned, "above-prediction")


@pytest.mark.parametrize("thing", ["ROLE app", "DATABASE app"])
def test_a_limit_on_the_login_is_a_ceiling(postgres, ask, held, thing):
    admin = held(postgres.admin())
    admin.execute(f"ALTER {thing} CONNECTION LIMIT 9")
    try:
        fitting, over = (ask(postgres.url("connguard", "app"), reserved) for reserved in (4, 5))
    finally:
        admin.execute(f"ALTER {thing} CONNECTION LIMIT -1")
    assert (fitting["exit"], over["exit"]) == (0, 1)
    assert said(over, "login-limit") == [f"The {thing.lower()} of main allows 9 connections, and its peak is 10."]


def test_mariadbs_limit_on_a_user_is_a_ceiling(mariadb, ask, held):
    cursor = held(mariadb.admin()).cursor()
    cursor.execute(f"ALTER USER 'app'@'{servers.HOST}' WITH MAX_USER_CONNECTIONS 9")
    try:
        scanned = ask(mariadb.url("admin", "app"))
    finally:
        cursor.execute(f"ALTER USER 'app'@'{servers.HOST}' WITH MAX_USER_CONNECTIONS 0")
    assert said(scanned, "login-limit") == ["The role app of main allows 9 connections, and its peak is 10."]


@pytest.mark.parametrize("asker", ["connguard", "bi"])
def test_parallel_workers_are_not_sessions(postgres, ask, held, asker):
    admin, reader = held(postgres.admin()), held(postgres.connect())
    reader.execute("CREATE TABLE IF NOT EXISTS wide WITH (parallel_workers = 2) AS SELECT generate_series(1, 5000) n")
    reader.execute("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0")
    reader.pgconn.send_query(b"SELECT count(*) FROM wide WHERE pg_sleep(n * 0 + 600) IS NOT NULL")
    workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker' AND wait_event = 'PgSleep'"
    try:
        deadline = time.monotonic() + 60
        while admin.execute(workers).fetchone()[0] < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        scanned = ask(postgres.url(asker, "app"))
    finally:
        reader.cancel()
    assert scanned["sessions"][0]["connected"] == 2  # the reader and the admin
