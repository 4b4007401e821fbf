"""How many pools, connections and processes a program has at once."""

import pytest
from support import report

PG = "const { Client, Pool } = require('pg');\nconst pool = new Pool({ max: 8 });\npool.query('');\n"
NODE = {"package.json": '{"dependencies": {"pg": "8"}}'}
ENGINE = (
    "import psycopg\nfrom sqlalchemy import create_engine\nengine = create_engine(u, max_overflow=3)\nuse(engine)\n"
)
GO = 'package main\nimport (\n"database/sql"\n"net/http"\n"sync"\n"github.com/lib/pq"\n)\n'
OPEN = 'func open() *sql.DB {\ndb, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns(8)\nreturn db\n}\n'
LISTEN = "async function listen() { const c = new Client(); await c.connect(); %s }\nlisten()"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (LISTEN % "c.query('LISTEN a')", 9),
        (LISTEN % "c.on('error', () => listen())", 9),
        ("const spare = new Pool({ max: 4 })", "8..12"),
        ("app.get('/', () => new Pool({ max: 4 }))", "8+"),
        ("queue.work(() => new Client())", "8+"),
        ("let p; app.get('/', () => (p ??= new Pool({ max: 4 })))", 12),
        ("app.get('/', (req) => (req.db ??= new Pool({ max: 4 })))", "8+"),
        (
            "class D { get() { return (this.p ??= new Pool({ max: 4 })) } }; const d = new D();"
            "app.get('/', () => d.get())",
            12,
        ),
        ("serve({ Query: { a: () => { const p = new Pool({ max: 4 }); return p.query('') } } })", "8+"),
        ("app.listen(80, () => new Pool({ max: 4 }))", 12),
        ("function unused() { return new Pool({ max: 4 }) }", 8),
        ("for (const u of urls) { const c = new Client(u); await c.end() }", "8..9"),
        ("async function job(u) { const c = new Client(u); await c.end() }\nfor (const u of urls) job(u)", "8+"),
        ("for (let n = 0; n < 5; n++) { try { use(new Pool({ max: 4 })); break } catch { await nap() } }", 12),
        ("const { createPool } = require('slonik'); use(await createPool(u, { maximumPoolSize: 5 }))", 13),
        ("const cluster = require('cluster'); for (let n = 0; n < 3; n++) cluster.fork()", "24..32"),
        ("const { Worker } = require('worker_threads'); new Worker(__filename)", "8..16"),
        ("const { Worker } = require('worker_threads'); new Worker('./resize.js')", 8),
    ],
)
def test_node(opened, code, expected):
    assert opened({**NODE, "main.js": PG + code, "resize.js": "work()"}, command=["node", "main.js"]) == expected


@pytest.mark.parametrize(
    ("code", "command", "expected"),
    [
        ("listener = psycopg.connect(u)\nlistener.execute('LISTEN a')", "python main.py", 9),
        ("@app.get('/')\ndef page():\n  psycopg.connect(u)", "uvicorn main:app", "8+"),
        ("@app.get('/')\ndef page():\n  psycopg.connect(u)", "gunicorn --threads 4 main:app", "8..12"),
        ("def db():\n  yield create_engine(u)\n@app.get('/')\ndef page(d=Depends(db)): pass", "uvicorn main:app", "8+"),
        ("from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore as S\nS(url=u)", "python main.py", 23),
        ("from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore as S\nS(engine=engine)", "python main.py", 8),
        ("class V(Resource):\n  def get(self):\n    create_engine(u).connect()\nadd(V)", "python main.py", "8+"),
        ("def up(app):\n  app.e = create_engine(u)\napp.on_startup.append(up)", "python main.py", 23),
        ("import multiprocessing\nmultiprocessing.Pool(3)", "python main.py", "8..32"),
        ("import multiprocessing\nmultiprocessing.Pool()", "python main.py", "8+"),
        ("if __name__ == '__main__':\n  create_engine(u)", "python main.py", 23),
        ("if __name__ == '__main__':\n  create_engine(u)", "gunicorn main:app", 8),
    ],
)
def test_python(opened, code, command, expected):
    assert opened({"requirements.txt": "sqlalchemy", "main.py": ENGINE + code}, command=command.split()) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("func main() { open(); pq.NewListener(u, 1, 1, nil) }", 9),
        ("func main() {\nfor i := 0; i < 3; i++ { open() }\n}", 24),
        ("func main() {\nfor _, u := range shards() { open() }\n}", "8+"),
        ("func page(w http.ResponseWriter, r *http.Request) { open() }\nfunc main() { serve(page) }", "8+"),
        (
            "var once sync.Once\nvar db *sql.DB\n"
            "func get() { once.Do(func() { db = open() }) }\nfunc main() { get(); get() }",
            8,
        ),
        ('func migrate() {\nm, _ := sql.Open("postgres", u)\ndefer m.Close()\n}\nfunc main() { migrate(); open() }', 8),
        ("func (s *S) start() { s.db = open() }\nvar a, b S\nfunc main() { a.start(); b.start() }", 16),
    ],
)
def test_go(opened, code, expected):
    assert opened({"go.mod": "module shop\nrequire github.com/lib/pq v1.10.9", "main.go": GO + OPEN + code}) == expected


def findings(root, rule):
    return [(one["file"], one["line"]) for one in report(root, "k8s")["findings"] if one["rule"] == rule]


def test_a_pool_for_each_request_is_cited(opened, tmp_path):
    files = {
        "store.js": "const { Pool } = require('pg');\nmodule.exports = class {\n  pool = new Pool({ max: 5 });\n}",
        "pages.js": "const Store = require('./store');\nexports.home = (req, res) => res.send(new Store());",
        "main.js": "app.get('/', wrap(require('./pages').home))",
    }
    assert opened({**NODE, **files}, command=["node", "main.js"]) == "5+"
    assert findings(tmp_path, "per-request-pool") == [("app/store.js", 3)]


@pytest.mark.parametrize(("line", "expected"), [("exports.kinds = [", 8), ("new (require('pg').Pool)([", "8+")])
def test_a_file_that_cannot_be_read_costs_only_its_own_pools(opened, tmp_path, line, expected):
    files = {"main.js": PG + "if (require('./large').kinds) go()", "large.js": line + "1," * 600_000 + "])"}
    assert opened({**NODE, **files}, command=["node", "main.js"]) == expected
    assert findings(tmp_path, "unreadable-source") == [("app/large.js", 1)]


def test_a_getter_with_more_callers_than_are_read_is_still_one_pool(opened):
    user = "const { get } = require('./db');\nexports.page = (req) => get().query(req.id);"
    files = {f"page{number}.js": user for number in range(60)}
    files["main.js"] = PG + "".join(f"require('./{name}');\n" for name in files)
    files["db.js"] = "const pg = require('pg');\nlet p;\nexports.get = () => (p ??= new pg.Pool({ max: 4 }));"
    assert opened({**NODE, **files}, command=["node", "main.js"]) == 12
    files["db.js"] = files["db.js"].replace("p ??= ", "")
    assert opened({**NODE, **files}, command=["node", "main.js"]) == "8+"


def test_pools_that_may_go_to_either_database_are_not_both_claimed_for_each(scanned):
    code = (
        "const { Pool } = require('pg');\nfor (const name of ['a', 'b']) use(new Pool({ max: 8, host: find(name) }));"
    )
    env = {"DATABASE_URL": "postgres://one/app", "AUDIT_DATABASE_URL": "postgres://two/app"}
    connections = scanned({**NODE, "main.js": code}, env, ["node", "main.js"])
    assert sum(connection["per_instance"]["low"] for connection in connections) == 16


def test_an_imported_file_that_is_no_text_may_open_a_pool(opened, tmp_path):
    files = {**NODE, "main.js": PG + "require('./more')", "more.js": b"\x00\x9d\xff\x00\x81" * 50}
    assert opened(files, command=["node", "main.js"]) == "8+"
    assert findings(tmp_path, "unreadable-source") == [("app/more.js", 1)]


def test_files_saved_on_windows(opened):
    files = {
        "main.py": "from store import (\n  opened as make,\n)\nmake()\nmake()\n",
        "store.py": "import sqlalchemy\ndef opened():\n  return sqlalchemy.create_engine(u)\n",
    }
    saved = {name: ("\ufeff" + text.replace("\n", "\r\n")).encode() for name, text in files.items()}
    assert opened(saved, command=["python", "main.py"]) == 30
