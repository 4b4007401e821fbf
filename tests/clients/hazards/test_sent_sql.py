"""SQL in source. A line that should be reported ends in the rule's name; every other line should not be."""

import pytest
from support.hazards import DIRECT, POOLED, behind_pgbouncer, behind_rds_proxy, found, marked

PG = {"package.json": '{"dependencies": {"pg": "8"}}'}
PSYCOPG2 = {"requirements.txt": "psycopg2\n"}
BOTH = {"DATABASE_URL": POOLED, "DIRECT_DATABASE_URL": DIRECT}

PROGRAMS = {
    "python": {
        **PSYCOPG2,
        "app/queries.py": """
            TENANT = "SET search_path TO %s"  # session-state
            NEVER_SENT = "SET work_mem = '1GB'"
            """,
        "app/main.py": '''
            """Größe: cursor.execute("LISTEN in_a_docstring")"""
            import psycopg2
            from app import queries

            def work(cursor, name, log):
                # cursor.execute("LISTEN in_a_comment")
                log.info("LISTEN failed")
                cursor.execute(queries.TENANT, [name])
                cursor.execute(f"listen {name};")  # session-state
                cursor.execute("UPDATE users " "SET role = 'admin'")
                cursor.execute("UPDATE users " + name + " SET role = 'admin'")
                cursor.execute("ALTER ROLE app SET statement_timeout = 5")
                cursor.execute("SELECT 'a; SET work_mem = 1' -- pg_advisory_lock(1)")
                cursor.execute("CREATE FUNCTION f() AS $$ BEGIN; SET work_mem = 1; END $$")
                cursor.execute("SET TIME ZONE 'UTC'; SET application_name = 'shop'")
                cursor.execute("SELECT pg_advisory_xact_lock(1), set_config('a.b', %s, true)")
                cursor.execute("SELECT set_config('a.b', lower(%s), false)")  # session-state
                cursor.execute("SET app.tenant = :name")  # session-state
                cursor.execute("SET ROLE reader")  # session-state
                cursor.execute("PREPARE one (int) AS SELECT $1")  # session-state
                cursor.execute("DECLARE c CURSOR WITH HOLD FOR SELECT 1")  # session-state
                cursor.execute("DECLARE d CURSOR FOR SELECT 1")
                cursor.execute("""
                    SELECT 1;
                    SET lock_timeout = 5 -- session-state
                """)
                query = "UPDATE users"
                query += " SET role = 'admin'"
                cursor.execute(query)

            def stage(connection, cursor):
                cursor.execute("CREATE TEMP TABLE kept (id int)")  # session-state
                connection.commit()
                cursor.execute("CREATE TEMP TABLE brief (id int)")
                cursor.execute("CREATE TEMP TABLE dropped (id int) ON COMMIT DROP")
                cursor.execute("INSERT INTO kept SELECT * FROM brief")
                connection.commit()

            def guarded(cursor, settings):
                if not settings.use_pgbouncer:
                    cursor.execute("SET statement_timeout = 5")  # session-state?

            def locked(engine):
                with engine.begin() as link:
                    link.execute("SELECT pg_advisory_lock(1)")
                    link.execute("SELECT pg_advisory_unlock(1)")
            ''',
        "app/cache.py": """
            import sqlite3
            sqlite3.connect("cache").execute("CREATE TEMP VIEW v AS SELECT 1")
            """,
        "tests/test_main.py": 'cursor.execute("LISTEN in_a_test")',
    },
    "javascript": {
        **PG,
        "main.ts": """
            import { Pool } from "pg";
            const pool = new Pool({ connectionString: process.env.DATABASE_URL });
            export async function work(id: string) {
              await pool.query<Row>(`SET app.tenant = '${id}'`); // session-state
              await pool.query({ text: "SELECT pg_try_advisory_lock($1)" }); // session-state
              await pool.query("LISTEN " + id); // session-state
              await db.execute(sql`SET statement_timeout TO 5`); // session-state
              await pool.query(["UPDATE users", "SET role = 1"].join(" "));
              await pool.query("SELECT 1", () => console.log("listen failed"));
              await dynamo.update({ UpdateExpression: "SET a.b = :c" });
              await pool.query("CREATE TEMP TABLE loose (id int)"); // session-state
            }
            export async function within(client) {
              await client.query("BEGIN");
              await client.query("CREATE TEMP TABLE staged (id int)");
              await client.query("DROP TABLE staged");
              await client.query("COMMIT");
            }
            """,
    },
    "go": {
        "go.mod": "module shop\nrequire github.com/lib/pq v1.10.9\n",
        "main.go": """
            package main

            const lock = `SELECT pg_advisory_lock($1)` // session-state

            func main() {
                db, _ := sql.Open("postgres", os.Getenv("DATABASE_URL"))
                db.QueryRowContext(ctx, lock, 1)
                db.Exec(fmt.Sprintf("SET search_path TO %s", name)) // session-state
                log.Fatal(fmt.Errorf("listen %s", address))
            }
            """,
    },
    "java": {
        "pom.xml": "<project/>",
        "src/main/java/Shop.java": """
            class Shop {
              void work(Statement statement) {
                statement.execute("LISTEN orders"); // session-state
              }
            }
            """,
    },
    "kotlin": {"build.gradle.kts": "", "Shop.kt": 'fun f() { jdbc.execute("SET ROLE $name") } // session-state'},
    "scala": {"build.sbt": "", "Shop.scala": 'object A { val a = sql"LISTEN orders".update } // session-state'},
    "csharp": {
        "Shop.csproj": "<Project/>",
        "Shop.cs": """
            class Shop {
              void Work() {
                var command = new NpgsqlCommand("LISTEN orders", connection); // session-state
                command.CommandText = $"SET search_path = {name}"; // session-state
              }
            }
            """,
    },
    "ruby": {
        "Gemfile": "gem 'pg'",
        "shop.rb": """
            def work
              connection.execute "SET statement_timeout = #{limit}" # session-state
              connection.execute(<<~SQL)
                SELECT pg_advisory_lock(1) -- session-state
              SQL
            end
            """,
    },
    "php": {"composer.json": "{}", "shop.php": "<?php DB::statement('SET search_path TO ' . $name); // session-state"},
    "rust": {"Cargo.toml": "", "main.rs": 'fn f() { sqlx::query("LISTEN a").execute(&pool); } // session-state'},
    "elixir": {"mix.exs": "", "lib/shop.ex": 'Repo.query!("SET search_path TO #{name}") # session-state'},
}


@pytest.mark.parametrize("language", PROGRAMS)
def test_only_statements_that_are_sent_and_need_a_session_are_reported(tmp_path, language):
    files = PROGRAMS[language]
    assert sorted(found(tmp_path, behind_pgbouncer(files))) == sorted(marked(files))


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r\n"), lambda text: f"\ufeff{text}"])
def test_a_file_as_windows_saves_it_gives_the_same_lines(tmp_path, saved):
    files = PROGRAMS["javascript"]
    as_saved = {**files, "main.ts": saved(files["main.ts"].lstrip("\n")).encode()}
    assert sorted(found(tmp_path, behind_pgbouncer(as_saved))) == sorted(marked(files))


def test_a_statement_is_on_the_connection_that_its_names_lead_to(tmp_path):
    files = {
        **PG,
        "db.js": """
            export const pool = new Pool({ connectionString: process.env.DATABASE_URL });
            export const direct = new Pool(process.env.DIRECT_DATABASE_URL ?? process.env.DATABASE_URL);
            export const spare = new Pool({ connectionString: process.env.LISTEN_URL || process.env.DATABASE_URL });
            """,
        "main.js": """
            import { direct, pool, spare } from "./db.js";
            async function one() {
              const client = await direct.connect();
              await client.query("LISTEN a");
            }
            async function other() {
              const client = await pool.connect();
              await client.query("LISTEN b"); // session-state
              await spare.query("LISTEN c"); // session-state
            }
            export async function handed(client) {
              await client.query("LISTEN d"); // session-state?
            }
            async function passed(client) {
              await client.query("LISTEN e");
            }
            passed(direct);
            async function either(wanted) {
              let client;
              if (wanted) {
                client = await direct.connect();
              } else {
                client = await pool.connect();
              }
              await client.query("LISTEN f"); // session-state?
            }
            """,
    }
    assert found(tmp_path, behind_pgbouncer(files, BOTH)) == marked(files)


def test_settings_and_fields_are_followed(tmp_path):
    files = {
        **PSYCOPG2,
        "main.py": """
            import psycopg2

            class Feed:
                def __init__(self, settings):
                    self.own = psycopg2.connect(settings.direct_database_url)
                    self.shared = psycopg2.connect(settings.database_url)

                def run(self):
                    with self.own.cursor() as cursor:
                        cursor.execute("LISTEN a")
                    with self.shared.cursor() as cursor:
                        cursor.execute("LISTEN b")  # session-state
            """,
    }
    assert found(tmp_path, behind_pgbouncer(files, BOTH)) == marked(files)


def test_a_file_that_the_command_does_not_load_is_left_out(tmp_path):
    listener = 'const pool = new (require("pg").Pool)();\npool.query("LISTEN a");'
    files = {**PG, "web.js": 'new (require("pg").Pool)().query("SELECT 1");', "feed.js": listener}
    assert found(tmp_path, behind_pgbouncer(files, command=["node", "web.js"])) == []
    assert found(tmp_path, behind_pgbouncer(files, command=["node", "feed.js"])) == ["session-state feed.js:2"]


def test_rds_proxy_is_pinned_by_more_than_breaks_a_pooler(tmp_path):
    files = {
        **PSYCOPG2,
        "main.py": """
            import psycopg2
            cursor = psycopg2.connect(host=os.environ["DB_HOST"]).cursor()
            def handler(event, context):
                cursor.execute("SET TIME ZONE 'UTC'")  # pinned-proxy
                cursor.execute("SELECT set_config('a.b', 'c', true)")  # pinned-proxy
                cursor.execute("CREATE TEMP TABLE a (id int) ON COMMIT DROP")  # pinned-proxy
                cursor.execute("SELECT nextval('ids')")  # pinned-proxy
                cursor.execute("SELECT pg_advisory_xact_lock(1)")
                cursor.execute("SET LOCAL work_mem = 1")
                cursor.execute("SELECT GET_LOCK('only in MySQL', 1)")
            """,
    }
    assert found(tmp_path, behind_rds_proxy(files)) == marked(files)


def test_mysql_behind_rds_proxy_has_its_own_list_and_a_filter(tmp_path):
    files = {
        "requirements.txt": "pymysql\n",
        "main.py": """
            import pymysql
            cursor = pymysql.connect(host=os.environ["DB_HOST"]).cursor()
            def handler(event, context):
                cursor.execute("SET NAMES utf8mb4; SET time_zone = '+00:00'; SET SESSION sql_mode = ''")
                cursor.execute("SET @tenant = 1")  # pinned-proxy
                cursor.execute("SELECT GET_LOCK('a', 1)")  # pinned-proxy
            """,
    }
    assert found(tmp_path, behind_rds_proxy(files, "mysql")) == marked(files)
    filtered = behind_rds_proxy(files, "mysql", 'session_pinning_filters = ["EXCLUDE_VARIABLE_SETS"]')
    assert found(tmp_path, filtered) == marked(files)[1:]


def test_a_file_that_only_a_computed_import_could_load_is_advice(tmp_path):
    files = {
        **PG,
        "web.js": 'new (require("pg").Pool)();\nrequire(`./${name}`);',
        "feed.js": 'pool.query("LISTEN a"); // session-state?',
    }
    assert found(tmp_path, behind_pgbouncer(files, command=["node", "web.js"])) == marked(files)
