import pytest

MODULE = {"go.mod": "module example.com/shop\nrequire github.com/jackc/pgx/v5 v5.7.0"}
HEAD = """package main
import (
  "database/sql"
  "os"
  "strconv"
  "example.com/shop/config"
  "github.com/jackc/pgx/v5/pgxpool"
  "gorm.io/driver/postgres"
  "gorm.io/gorm"
)
"""
OPEN = 'db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))\nif err != nil { log.Fatal(err) }\n'
CONFIG = """package config
import ("os"; "strconv")
const Slots = 2 * base
const base = 8
type Config struct { Max int }
func number(key string, fallback int) int {
  if n, err := strconv.Atoi(os.Getenv(key)); err == nil { return n }
  return fallback
}
func Load() (*Config, error) { return &Config{Max: number("N", 11)}, nil }
"""
OVERRIDE = 'n := 5\nif v := os.Getenv("N"); v != "" { n, _ = strconv.Atoi(v) }\ndb.SetMaxOpenConns(n)'
PARSED = 'c, _ := pgxpool.ParseConfig(os.Getenv("DATABASE_URL"))\n'


@pytest.mark.parametrize(
    ("body", "env", "expected"),
    [
        (OPEN, {}, "unlimited"),
        (OPEN + "db.SetMaxIdleConns(4)", {}, "unlimited"),
        (OPEN + "db.SetMaxOpenConns(0)", {}, "unlimited"),
        (OPEN + "db.SetMaxOpenConns(25)\ndb.SetMaxIdleConns(4)", {}, 25),
        (OPEN + "db.SetMaxOpenConns(config.Slots)", {}, 16),
        (OPEN + OVERRIDE, {}, 5),
        (OPEN + OVERRIDE, {"N": "40"}, 40),
        (OPEN + OVERRIDE, {"N": None}, "1+"),
        (OPEN + "c, _ := config.Load()\ndb.SetMaxOpenConns(c.Max)", {}, 11),
        (OPEN + "c, _ := config.Load()\ndb.SetMaxOpenConns(c.Max)", {"N": "3"}, 3),
        (OPEN + "c := Config{Max: 3}\nyaml.Unmarshal(data, &c)\ndb.SetMaxOpenConns(c.Max)", {}, "1+"),
        (OPEN + 'n := 3\nflag.IntVar(&n, "n", 9, "")\ndb.SetMaxOpenConns(n)', {}, 9),
        (OPEN + "c := &Config{Max: 3}\nc.grow()\ndb.SetMaxOpenConns(c.Max)", {}, "1+"),
        (OPEN + "c := &Config{Max: 3}\nfor _, o := range options { o(c) }\ndb.SetMaxOpenConns(c.Max)", {}, "1+"),
        (OPEN + "if limited() { db.SetMaxOpenConns(8) }", {}, "8+"),
        (OPEN + 'db.SetMaxOpenConns(8)\nsql.Open("sqlite3", "cache.db")', {}, 8),
        ("g, _ := gorm.Open(postgres.Open(dsn))\ns, _ := g.DB()\ns.SetMaxOpenConns(14)", {}, 14),
        (OPEN + "db.SetMaxOpenConns(6)\ngorm.Open(postgres.New(postgres.Config{Conn: db}))", {}, 6),
        ("client.DB().SetMaxOpenConns(9)", {}, 9),
        ('pgxpool.New(ctx, os.Getenv("DATABASE_URL"))', {}, "4+"),
        ('pgxpool.New(ctx, os.Getenv("DATABASE_URL"))', {"DATABASE_URL": "postgres://db/a?pool_max_conns=2"}, 2),
        (PARSED + "c.MaxConns = int32(18)\npgxpool.NewWithConfig(ctx, c)", {}, 18),
        (PARSED + "pgxpool.NewWithConfig(ctx, c)", {"DATABASE_URL": "host=db dbname=a pool_max_conns=7"}, 7),
    ],
)
def test_main(opened, body, env, expected):
    files = {**MODULE, "main.go": f"{HEAD}func main() {{\n{body}\n}}", "config/config.go": CONFIG}
    assert opened(files, env) == expected


def test_pgxpool_follows_the_node(opened):
    files = {**MODULE, "main.go": HEAD + 'func main() { pgxpool.New(ctx, os.Getenv("DATABASE_URL")) }'}
    assert opened(files, config="node_cpus: 16") == 16


def test_a_command_folder_has_the_packages_that_it_imports(opened):
    store = (
        'package store\nimport "database/sql"\nfunc Open(n int) *sql.DB {\n'
        + OPEN
        + "db.SetMaxOpenConns(n)\nreturn db }"
    )
    main = 'package main\nimport "example.com/shop/store"\nfunc main() { store.Open(%d) }'
    files = {**MODULE, "store/store.go": store, "cmd/api/main.go": main % 12, "cmd/worker/main.go": main % 3}
    assert opened(files, source="app/cmd/worker") == 3
    assert opened(files) == "12..15"


def test_one_place_without_a_limit_is_not_proof_of_none(opened):
    functions = f"func serve() {{\n{OPEN}db.SetMaxOpenConns(8) }}\nfunc upgrade() {{\n{OPEN}}}"
    assert opened({**MODULE, "main.go": HEAD + functions}) == "8+"
