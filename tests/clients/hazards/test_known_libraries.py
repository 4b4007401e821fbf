"""Each library is reported where it is set up, and no longer once the printed switch is set."""

import pytest
from support.databases import secret_key
from support.hazards import CONFIG, DIRECT, POOLED, behind_pgbouncer, behind_rds_proxy, found

PREPARED, SESSION = "prepared-statements", "session-state"
RAILS = {"Gemfile": 'gem "rails"\ngem "pg"\n', "config/application.rb": ""}
DATABASE_YML = "production:\n  adapter: postgresql\n"
UNPREPARED = {**RAILS, "config/database.yml": f"{DATABASE_YML}  prepared_statements: false\n"}


def node(package, version, text):
    return {"package.json": f'{{"dependencies": {{"{package}": "{version}"}}}}', "main.js": text}


def python(requirements, text):
    return {"requirements.txt": requirements.replace(" ", "\n"), "main.py": text}


def go(module, text):
    return {"go.mod": f"module shop\nrequire {module} v5.0.0\n", "main.go": f"package main\nfunc main() {{ {text} }}"}


# The files, with OFF where the switch goes; the URL; the switch; and what is reported without it.
SWITCHED = {
    "asyncpg": (
        python("asyncpg", "from asyncpg import create_pool\npool = create_pool(url OFF)"),
        POOLED,
        ", statement_cache_size=0",
        f"{PREPARED} main.py:2",
    ),
    "sqlalchemy": (
        python("sqlalchemy asyncpg", "engine = create_async_engine(url, prepared_statement_cache_size=0 OFF)"),
        POOLED.replace("postgres", "postgresql+asyncpg"),
        ', connect_args={"statement_cache_size": 0}',
        f"{PREPARED} main.py:1",
    ),
    "psycopg": (
        python("psycopg", 'import psycopg_pool\npsycopg_pool.ConnectionPool(url, kwargs={"a": 1 OFF})'),
        POOLED,
        ', "prepare_threshold": None',
        f"{PREPARED} main.py:2",
    ),
    "django": (
        {
            **python("django psycopg", "rows = Order.objects.iterator()"),
            "settings.py": "DATABASES = {'default': {OFF}}",
        },
        POOLED,
        "'DISABLE_SERVER_SIDE_CURSORS': True",
        f"{SESSION} main.py:1",
    ),
    "postgres.js": (
        node("postgres", "3", 'import connect from "postgres";\nconnect(url, {OFF});'),
        POOLED,
        "prepare: false",
        f"{PREPARED} main.js:2",
    ),
    "node-postgres": (
        node("pg", "8", 'pool.query({ OFF name: "a", text: "SELECT 1" });'.replace("OFF name", "OFFname")),
        POOLED,
        "file",
        f"{PREPARED} main.js:1",
    ),
    "prisma": (
        node("@prisma/client", "^5.1.0", "new PrismaClient();"),
        f"{POOLED}OFF",
        "?pgbouncer=true",
        f"{PREPARED} main.js:1",
    ),
    "pgx": (
        go("github.com/jackc/pgx/v5", 'pgxpool.New(ctx, os.Getenv("DATABASE_URL"))'),
        f"{POOLED}OFF",
        "?default_query_exec_mode=exec",
        f"{PREPARED} main.go:2",
    ),
    "rails": (
        {**RAILS, "config/database.yml": f"{DATABASE_YML}  OFF\ntest:\n  prepared_statements: false\n"},
        POOLED,
        "prepared_statements: false",
        f"{PREPARED} config/database.yml:2",
    ),
    "action cable": (
        {**UNPREPARED, "config/cable.yml": "development: {adapter: postgresql}\nproduction: {adapter: OFFpostgresql}"},
        POOLED,
        "not_",
        f"{SESSION} config/cable.yml:2",
    ),
    "ecto": (
        {
            "mix.exs": "{:postgrex}",
            "lib/repo.ex": "use Ecto.Repo, adapter: Ecto.Adapters.Postgres",
            "config/prod.exs": "config :shop, Repo, pool_size: 2 OFF",
        },
        POOLED,
        ", prepare: :unnamed",
        f"{PREPARED} lib/repo.ex:1",
    ),
    "sqlx": (
        {"Cargo.toml": 'sqlx = "0.8"', "main.rs": "fn main() { PgPoolOptions::new(); query(a)OFF; }"},
        POOLED,
        ".persistent(false)",
        f"{PREPARED} main.rs:1",
    ),
}


@pytest.mark.parametrize("library", SWITCHED)
def test_a_switch_ends_the_hazard(tmp_path, library):
    files, url, switch, expected = SWITCHED[library]

    def scanned(off):
        filled = {name: text.replace("OFF", off) for name, text in files.items()}
        return found(tmp_path, behind_pgbouncer(filled, {"DATABASE_URL": url.replace("OFF", off)}))

    assert (scanned(""), scanned(switch)) == ([expected], [])


def rules_of(root, files, env, **fields):
    return [each.split()[0] + "?" * each.endswith("?") for each in found(root, behind_pgbouncer(files, env, **fields))]


@pytest.mark.parametrize(
    ("image", "env", "switches", "expected"),
    [
        (
            "postgrest/postgrest:v12",
            {"PGRST_DB_URI": POOLED},
            {"PGRST_DB_PREPARED_STATEMENTS": "false", "PGRST_DB_CHANNEL_ENABLED": "false"},
            [PREPARED, SESSION],
        ),
        (
            "hasura/graphql-engine:v2",
            {"HASURA_GRAPHQL_DATABASE_URL": POOLED},
            {"HASURA_GRAPHQL_USE_PREPARED_STATEMENTS": "false"},
            [PREPARED],
        ),
        ("ghcr.io/mastodon/mastodon:v4", {"DB_HOST": "pool"}, {"PREPARED_STATEMENTS": "false"}, [PREPARED]),
        (
            "registry.example/shop:1",
            {"SPRING_DATASOURCE_URL": "jdbc:postgresql://pool:6432/app"},
            {"SPRING_DATASOURCE_URL": "jdbc:postgresql://pool:6432/app?prepareThreshold=0"},
            [PREPARED],
        ),
    ],
)
def test_a_variable_ends_the_hazard_of_an_image(tmp_path, image, env, switches, expected):
    assert rules_of(tmp_path, {}, env, image=image) == expected
    assert rules_of(tmp_path, {}, {**env, **switches}, image=image) == []


def test_the_switch_of_one_pool_is_not_anothers_and_zero_is_no_switch_for_psycopg(tmp_path):
    two = python("asyncpg", "import asyncpg\nasyncpg.connect(a, statement_cache_size=0)\nasyncpg.connect(a)")
    assert found(tmp_path, behind_pgbouncer(two)) == [f"{PREPARED} main.py:3"]
    always = python("psycopg", "import psycopg\npsycopg.connect(a, prepare_threshold=0)")
    assert found(tmp_path, behind_pgbouncer(always)) == [f"{PREPARED} main.py:2"]


def test_django_iterates_safely_inside_atomic(tmp_path):
    text = """
        @transaction.atomic
        def one():
            return list(Order.objects.iterator())

        def other():
            with transaction.atomic():
                list(Order.objects.iterator())
            return list(Order.objects.iterator())
        """
    assert found(tmp_path, behind_pgbouncer(python("django", text))) == [f"{SESSION} main.py:8"]


def test_good_job_needs_both_its_lock_and_its_listener_changed(tmp_path):
    def scanned(**env):
        return rules_of(tmp_path, UNPREPARED, {"DATABASE_URL": POOLED, **env}, command=["good_job", "start"])

    assert scanned() == [SESSION, SESSION]
    assert scanned(GOOD_JOB_ENABLE_LISTEN_NOTIFY="false") == [SESSION]
    assert scanned(GOOD_JOB_ENABLE_LISTEN_NOTIFY="false", GOOD_JOB_LOCK_STRATEGY="skiplocked") == []


def test_a_migration_that_is_given_a_direct_url_takes_no_lock_through_the_pooler(tmp_path):
    def scanned(line):
        return rules_of(tmp_path, UNPREPARED, {"DATABASE_URL": POOLED}, command=["sh", "-c", f"{line} && puma"])

    assert scanned("rails db:migrate") == [SESSION]
    assert scanned(f"DATABASE_URL={DIRECT} rails db:migrate") == []


def test_a_url_that_is_not_in_sight_may_hold_the_switch(tmp_path):
    files = node("@prisma/client", "5.1.0", "new PrismaClient();")
    files["connguard.yaml"] = CONFIG + "workloads: {shop: {database: pool}}"
    assert rules_of(tmp_path, files, {"DATABASE_URL": secret_key("shop", "url")}) == [f"{PREPARED}?"]


def test_asyncpg_pins_rds_proxy_by_its_reset_and_not_by_its_statements(tmp_path):
    files = python("asyncpg", "import asyncpg\npool = asyncpg.create_pool(host=os.environ['DB_HOST'])")
    assert found(tmp_path, behind_rds_proxy(files)) == ["pinned-proxy main.py:2"]


@pytest.mark.parametrize(("switch", "expected"), [("true", [f"{PREPARED} k8s/social.yaml:3"]), ("false", [])])
def test_a_chart_that_is_not_in_sight_is_known_by_its_values(tmp_path, switch, expected):
    release = f"""
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {{name: social}}
        spec:
          chart: {{spec: {{chart: mastodon, sourceRef: {{kind: HelmRepository, name: upstream}}}}}}
          values:
            mastodon: {{preparedStatements: {switch}}}
            postgresql: {{host: pool}}
        """
    files = {**behind_pgbouncer({}, {"MODE": "none"}), "k8s/social.yaml": release}
    assert found(tmp_path, files) == expected
