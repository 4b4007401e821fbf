"""Hazards follow the pooler's mode, version and settings, and the config."""

import pytest
from support import commit, report, run, write
from support.databases import deployment
from support.hazards import CONFIG, DIRECT, behind, behind_pgbouncer, behind_rds_proxy, findings, found

LISTEN, PREPARED = "session-state main.py:3", "prepared-statements main.py:2"


def program(*statements, options=""):
    lines = ["import asyncpg", f"pool = asyncpg.create_pool(os.environ['DATABASE_URL'], max_size=5{options})"]
    lines += (f'pool.execute("{statement}")' for statement in statements)
    return {"requirements.txt": "asyncpg\n", "main.py": "\n".join(lines)}


def ini(settings="", databases=""):
    return f"[databases]\napp = host=db.internal\n{databases}\n[pgbouncer]\npool_mode = transaction\n{settings}\n"


@pytest.mark.parametrize(
    ("pooler", "expected"),
    [
        ({"mode": "session"}, []),
        ({"mode": "statement"}, [LISTEN, PREPARED]),
        ({"version": "1.23.1"}, [LISTEN, PREPARED]),
        ({"version": "1.23.1", "ini": ini("max_prepared_statements = 100")}, [LISTEN]),
        ({"version": "1.24.0"}, [LISTEN]),
        ({"version": "1.24.0", "ini": ini("max_prepared_statements = 0")}, [LISTEN, PREPARED]),
        ({"version": "latest"}, [LISTEN, f"{PREPARED}?"]),
    ],
)
def test_pgbouncers_mode_version_and_settings_decide(tmp_path, pooler, expected):
    assert found(tmp_path, behind_pgbouncer(program("LISTEN a"), **pooler)) == expected


def test_each_database_has_its_own_mode(tmp_path):
    both = ini(databases="feed = host=db.internal pool_mode=session")
    assert found(tmp_path, behind_pgbouncer(program("LISTEN a"), ini=both)) == [LISTEN, PREPARED]
    env = {"DATABASE_URL": "postgres://app@pool:6432/feed"}
    assert found(tmp_path, behind_pgbouncer(program("LISTEN a"), env, ini=both)) == []


def test_a_tracked_parameter_is_kept(tmp_path):
    files = program("SET work_mem = 1", "SET IntervalStyle = iso_8601")
    pooler = {"version": "1.24.0", "ini": ini("track_extra_parameters = IntervalStyle")}
    assert found(tmp_path, behind_pgbouncer(files, **pooler)) == ["session-state main.py:3"]


@pytest.mark.parametrize(("general", "expected"), [("", [LISTEN]), ("pub_sub_channel_size = 100", [])])
def test_pgdog_keeps_set_and_may_keep_listen(tmp_path, general, expected):
    config = {
        "/pgdog/pgdog.toml": f'[general]\n{general}\n[[databases]]\nname = "app"\nhost = "db.internal"\n',
        "/pgdog/users.toml": '[[users]]\nname = "app"\ndatabase = "app"\n',
    }
    pooler = deployment("pool", "ghcr.io/pgdogdev/pgdog", files=config)
    assert found(tmp_path, behind(pooler, program("LISTEN a", "SET work_mem = 1"))) == expected


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("", [f"{LISTEN}?", f"{PREPARED}?"]),
        (", mode: transaction", [LISTEN, f"{PREPARED}?"]),
        (", mode: transaction, prepared_statements: true", [LISTEN]),
        (", mode: transaction, prepared_statements: false", [LISTEN, PREPARED]),
    ],
)
def test_a_declared_pooler_is_as_certain_as_its_entry(tmp_path, declared, expected):
    config = CONFIG + f"poolers: {{far: {{database: main, match: [far.internal], server_connections: 9{declared}}}}}"
    files = behind([], {**program("LISTEN a"), "connguard.yaml": config}, {"DATABASE_URL": "postgres://far.internal/a"})
    assert found(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("mute: [session-state]", [PREPARED]),
        ("accepted_hazards: [{file: main.py, reason: rare}]", []),
        ("accepted_hazards: [{file: '*.py', rule: prepared-statements, reason: rare}]", [LISTEN]),
        ("accepted_hazards: [{file: main.py, workload: other, reason: rare}]", [LISTEN, PREPARED]),
    ],
)
def test_the_config_accepts_one(tmp_path, config, expected):
    assert found(tmp_path, behind_pgbouncer({**program("LISTEN a"), "connguard.yaml": CONFIG + config})) == expected


def test_a_hazard_leaves_the_status_alone_and_is_in_the_headline(tmp_path):
    done = run(write(tmp_path, behind_pgbouncer(program("LISTEN a"))), "scan")
    assert done.exit_code == 0
    assert "2 pooler hazards" in done.output.split("\n\n")[0]
    assert "main.py:3" in done.output


def test_pinned_clients_are_held_against_the_proxys_cap(tmp_path):
    (finding,) = findings(tmp_path, behind_rds_proxy(program()))
    assert "2,500 pinned clients queue for" in finding["message"]


def test_source_is_not_searched_without_a_pooler_that_shares(tmp_path, monkeypatch):
    monkeypatch.setattr("connguard.clients.hazards.material.Material", None)
    assert found(tmp_path, behind_pgbouncer(program("LISTEN a"), mode="session")) == []
    assert found(tmp_path, behind_pgbouncer(program("LISTEN a"), {"DATABASE_URL": DIRECT})) == []


def test_the_pooler_remedy_lists_what_it_would_break(tmp_path):
    write(tmp_path, behind([], program("LISTEN a"), {"DATABASE_URL": DIRECT}, replicas=50))
    (remedy,) = [each for each in report(tmp_path)["remedies"] if each["kind"] == "pooler"]
    assert "LISTEN a (main.py:3)" in remedy["cautions"][-1]


SAFE = {"options": ", statement_cache_size=0"}
LISTENING = behind_pgbouncer(program("LISTEN a", **SAFE))
QUIET = behind_pgbouncer(program(**SAFE))
ACCEPTED = CONFIG + "accepted_hazards: [{file: main.py, reason: it polls as well}]"


@pytest.mark.parametrize(
    ("before", "after", "exit_code"),
    [
        (QUIET, LISTENING, 1),
        (LISTENING, behind_pgbouncer(program("LISTEN a", "LISTEN a", **SAFE)), 1),
        (behind_pgbouncer(program("LISTEN a", **SAFE), {"DATABASE_URL": DIRECT}), LISTENING, 1),
        (behind_pgbouncer(program("LISTEN a", **SAFE), mode="session"), LISTENING, 1),
        (QUIET, behind_pgbouncer(program()), 1),
        (LISTENING, behind_pgbouncer(program("SELECT 1", "LISTEN a", **SAFE), replicas=2), 0),
        (LISTENING, {**LISTENING, "k8s/all.yaml": LISTENING["k8s/all.yaml"].replace("shop", "store")}, 0),
        (LISTENING, {**LISTENING, "main.py": "import feed", "feed.py": LISTENING["main.py"]}, 0),
        (LISTENING, QUIET, 0),
        (QUIET, {**LISTENING, "connguard.yaml": ACCEPTED}, 0),
        (QUIET, {**LISTENING, "connguard.yaml": CONFIG + "mute: [session-state]"}, 3),
    ],
)
def test_only_a_change_that_adds_a_hazard_fails(tmp_path, before, after, exit_code):
    commit(tmp_path, before)
    done = run(write(tmp_path, after), "scan", "--base", "HEAD")
    assert done.exit_code == exit_code, done.output
    assert ("This change adds 1 pooler hazard" in done.output) == (exit_code == 1)
