"""Each program fails behind a real PgBouncer and is reported; with the printed fix it works and is not."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from support import require
from support.hazards import DIRECT, POOLED, behind_pgbouncer, findings
from support.servers import find_program, pgbouncer, postgres

NODE_PATH = os.environ.get("NODE_PATH", str(Path(sys.prefix, "node_modules")))
SERVERS = 3

# In each, @ is the place of the fix. It prints "works", or what went wrong.
PSYCOPG = """\
import os
import psycopg
db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, prepare_threshold=None)
"""
LISTEN = f"""{PSYCOPG}
listener = psycopg.connect(os.environ["@"], autocommit=True, prepare_threshold=None)
listener.execute("LISTEN orders")
db.execute("NOTIFY orders")
print("works" if list(listener.notifies(timeout=5, stop_after=1)) else "nothing arrived")
"""
LOCK = f"""{PSYCOPG}
@
held = db.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").fetchone()[0]
print("still locked" if held else "works")
"""
SET = f"""{PSYCOPG}
@
others = [db.execute("SHOW lock_timeout").fetchone()[0] for _ in range({SERVERS})]
print("works" if own == "7s" and "7s" not in others else "it went astray")
"""
ASYNCPG = """\
import asyncio, os
import asyncpg
async def main():
    db = await asyncpg.connect(os.environ["DATABASE_URL"]@)
    for number in range(10):
        async with db.transaction():
            await db.fetchval("SELECT $1::int", number)
    print("works")
asyncio.run(main())
"""
REPEATED = """\
import os
import psycopg
db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True@)
for number in range(10):
    db.execute("SELECT %s::int", [number])
print("works")
"""
NODE_POSTGRES = """\
const { Client } = require("pg");
const db = new Client({ connectionString: process.env.DATABASE_URL });
(async () => {
  await db.connect();
  for (let number = 0; number < 10; number++) await db.query({ @text: "SELECT $1::int", values: [number] });
  console.log("works");
  await db.end();
})();
"""
MISSING = "does not exist"

# The program, as it is and as it is fixed; what goes wrong; and the fix as it is printed.
FAULTS = {
    "listen": (LISTEN, "DATABASE_URL", "DIRECT_URL", "nothing arrived", "Listen on a direct connection"),
    "lock": (
        LOCK,
        'db.execute("SELECT pg_advisory_lock(1)")\ndb.execute("SELECT pg_advisory_unlock(1)")',
        'with db.transaction():\n    db.execute("SELECT pg_advisory_xact_lock(1)")',
        "still locked",
        "Use pg_advisory_xact_lock in a transaction",
    ),
    "set": (
        SET,
        'db.execute("SET lock_timeout = 7000")\nown = db.execute("SHOW lock_timeout").fetchone()[0]',
        'with db.transaction():\n    db.execute("SET LOCAL lock_timeout = 7000")\n'
        '    own = db.execute("SHOW lock_timeout").fetchone()[0]',
        "it went astray",
        "Use SET LOCAL in a transaction",
    ),
    "asyncpg": (ASYNCPG, "", ", statement_cache_size=0", MISSING, "Pass statement_cache_size=0"),
    "psycopg": (REPEATED, "", ", prepare_threshold=None", MISSING, "Pass prepare_threshold=None"),
    "node-postgres": (NODE_POSTGRES, 'name: "number", ', "", MISSING, "Leave out the query's name"),
}


@pytest.fixture(scope="module")
def server():
    with postgres() as started:
        yield started


@pytest.fixture
def pooler(server):
    """It hands out its servers in turn, and tracks no statements whatever its version."""
    banner = subprocess.run([find_program("pgbouncer"), "--version"], capture_output=True, text=True).stdout
    can_track = tuple(map(int, banner.split()[1].split(".")[:2])) >= (1, 21)
    settings = {"pool_mode": "transaction", "server_round_robin": 1, "default_pool_size": SERVERS}
    with pgbouncer(server, **settings, **({"max_prepared_statements": 0} if can_track else {})) as started:
        yield started


def fill(pooler):
    with ExitStack() as stack:
        for _ in range(SERVERS):
            stack.enter_context(stack.enter_context(closing(pooler.connect())).transaction())


@pytest.mark.parametrize("is_fixed", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_report_agrees_with_what_happens(server, pooler, tmp_path, fault, is_fixed):
    program, broken, fixed, symptom, fix = FAULTS[fault]
    command = [sys.executable, "main.py"]
    files = {"requirements.txt": "asyncpg\npsycopg\n"}
    if program is NODE_POSTGRES:
        require("node")
        if not Path(NODE_PATH, "pg").is_dir():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("pg is not installed")
        command, files = ["node", "main.js"], {"package.json": '{"dependencies": {"pg": "8"}}'}
    files[command[1]] = program.replace("@", fixed if is_fixed else broken)
    reported = findings(tmp_path, behind_pgbouncer(files, {"DATABASE_URL": POOLED, "DIRECT_URL": DIRECT}))

    fill(pooler)
    env = {"PATH": os.environ["PATH"], "NODE_PATH": NODE_PATH, "DATABASE_URL": pooler.dsn, "DIRECT_URL": server.dsn}
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    if is_fixed:
        assert (ran.stdout, reported) == ("works\n", []), ran.stderr
    else:
        assert symptom in ran.stdout + ran.stderr
        assert [(each["level"], fix in each["message"]) for each in reported] == [("warning", True)]
