"""A pool counts once for each call that opens one, however the caller gets to it, and once in all if it is kept."""

from textwrap import dedent

import pytest
from support import report

NODE = {"package.json": '{"dependencies": {"pg": "8"}}'}
PG = "import { Pool } from 'pg';\n"
ENGINE = "from sqlalchemy import create_engine\n"
PAGE = "\n@app.get('/')\ndef page():\n    %s.connect()\n"
OPENS = "export class Db { openPool() { return new Pool({ max: 5 }) } }"
KEEPS = "export class Db { openPool() { return (this.pool ??= new Pool({ max: 5 })) } }"


@pytest.fixture
def node(opened):
    def figure(main, db=""):
        files = {**NODE, "db.ts": PG + db, "main.ts": PG + "import { Db } from './db';\n" + main}
        return opened(files, command=["node", "main.ts"])

    return figure


@pytest.fixture
def python(opened):
    return lambda code: opened({"main.py": ENGINE + dedent(code)}, command=["uvicorn", "main:app"])


@pytest.mark.parametrize(
    ("main", "db", "expected"),
    [
        ("app.get('/', (req) => req.services.db.openPool())", OPENS, "5+"),
        ("const db = container.get(Db); use(db.openPool(), db.openPool())", OPENS, 10),
        ("class Pages { @Get() list() { return this.db.openPool().query('') } }", OPENS, "5+"),
        ("class Pages { @Get() a() { this.db.openPool() }\n@Get() b() { this.db.openPool() } }", KEEPS, 5),
        ("const db = new Db(); db.openPool(); app.get('/', (req) => req.db.openPool())", KEEPS, 5),
        ("app.get('/', (req) => req.redis.connect())", "export class Db { connect() { this.p = new Pool() } }", 10),
    ],
)
def test_a_method_of_an_object_that_was_not_followed(node, main, db, expected):
    assert node(main, db) == expected


def test_a_go_method_behind_an_interface(opened):
    files = {
        "go.mod": "module shop\nrequire github.com/lib/pq v1.10.9",
        "db/db.go": 'package db\nimport "database/sql"\n'
        'func (p *Pg) OpenStore() { db, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns(8) }',
        "main.go": 'package main\nimport "shop/db"\nfunc page(w http.ResponseWriter) { store.OpenStore() }\n'
        "func main() { serve(page, db.Pg{}) }",
    }
    assert opened(files) == "8+"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return pool.query(job.sql)", "5+"),
        ("pool.query(''); return pool", 5),
        ("pool.query(''); shared = pool", 5),
        ("pool.query(''); server.use(pool)", 5),
    ],
)
def test_a_job_in_a_table_opens_a_pool_for_each_call_unless_it_lives_on(node, body, expected):
    job = f"let shared;\nfunction report(job) {{ const pool = new Pool({{ max: 5 }}); {body} }}\n"
    assert node(job + "const jobs = { report }; queue.on('job', (job) => jobs[job.name](job))") == expected


@pytest.mark.parametrize(
    "code",
    [
        """
        engine = None
        def get():
            global engine
            if engine is None:
                url = secret()
                engine = create_engine(url)
            return engine
        """,
        """
        engine = None
        def start():
            global engine
            engine = create_engine(u)
        def get():
            if engine is None:
                start()
            return engine
        """,
        """
        class Db(metaclass=Singleton):
            def __init__(self):
                self.engine = create_engine(u)
        def get():
            return Db().engine
        """,
    ],
)
def test_python_keeps_one_engine_for_all_requests(python, code):
    assert python(dedent(code) + PAGE % "get()") == 15


@pytest.mark.parametrize(("start", "expected"), [("pool = new Pool()", 10), ("use(new Pool())", "10+")])
def test_a_test_guards_a_call_only_if_that_fills_the_place(node, start, expected):
    assert node(f"let pool; function start() {{ {start} }}\napp.get('/', () => {{ if (!pool) start() }})") == expected


@pytest.mark.parametrize(("condition", "expected"), [("", 12), ("if (edition() === 'free')", "8..12")])
def test_a_kept_pool_is_not_sure_under_a_condition_on_every_way_to_it(node, condition, expected):
    main = f"use(new Pool({{ max: 8 }})); app.get('/', () => {{ {condition} Db.create() }})"
    assert node(main, "export class Db { static create() { return (Db.one ??= new Pool({ max: 4 })) } }") == expected


def test_a_kept_pool_is_not_sure_for_a_few_callers_that_were_not_read(opened):
    user = "import { get } from './db';\nexport function save%d() { get() }"
    files = {f"user{n}.ts": user % n for n in range(6)}
    main = "".join(f"import {{ save{n} }} from './user{n}';\nif (never()) save{n}();\n" for n in range(6))
    files["db.ts"] = PG + "let p;\nexport const get = () => (p ??= new Pool({ max: 4 }));"
    files["main.ts"] = PG + main + "use(new Pool({ max: 8 }));"
    assert opened({**NODE, **files}, command=["node", "main.ts"]) == "8..12"


def test_a_library_that_only_a_path_alias_reaches(opened):
    files = {
        "api/package.json": NODE["package.json"],
        "api/main.ts": "import { pool } from '@shop/db';\npool.query('');",
        "tsconfig.json": '{"compilerOptions": {"paths": {"@shop/db": ["libs/db/index.ts"]}}}',
        "libs/db/index.ts": PG + "export const pool = new Pool({ max: 7 });",
    }
    assert opened(files, command=["node", "main.ts"], source="app/api") == 7


@pytest.mark.parametrize(
    ("broken", "expected", "lines"),
    [("use(new Pool({ max: 40 = ` }));", "4+", [4]), ("const kinds = [1, = 2];", 3, [])],
)
def test_a_syntax_error_is_a_gap_only_where_a_pool_may_open(node, tmp_path, broken, expected, lines):
    assert node(f"use(new Pool({{ max: 3 }}));\n{broken}") == expected
    findings = report(tmp_path, "k8s")["findings"]
    assert [one["line"] for one in findings if one["rule"] == "unreadable-source"] == lines


@pytest.mark.parametrize(("stage", "expected"), [("production", "5+"), ("development", 5), (False, "5+")])
def test_a_pool_that_is_kept_only_in_development(opened, stage, expected):
    code = (
        "function get() { const pool = global.pool ?? new Pool({ max: 5 });\n"
        "if (process.env.NODE_ENV !== 'production') global.pool = pool; return pool }\n"
        "app.get('/', (req) => get().query(''))"
    )
    assert opened({**NODE, "main.ts": PG + code}, {"NODE_ENV": stage}, ["node", "main.ts"]) == expected


@pytest.mark.parametrize("key", ["'main'", "os.getpid()"])
def test_an_engine_that_is_kept_in_a_dict(python, key):
    code = f"import os\nkept = {{}}\ndef get():\n  if {key} not in kept:\n    kept[{key}] = create_engine(u)"
    assert python(f"{code}\n  return kept[{key}]" + PAGE % "get()") == 15


def test_an_opener_that_is_handed_on_opens_a_pool(python):
    code = "from functools import partial\nlarge = partial(create_engine, pool_size=50)\n"
    assert python(code + "use(large(u), create_engine(u))") == 75


@pytest.mark.parametrize(
    "method", ["void start() { for (int n = 0; n < 4; n++) { %s } }", '@GetMapping("/") void page() { %s }']
)
def test_java_opens_a_pool_for_each_round_or_request(opened, method):
    opens = "HikariConfig c = new HikariConfig(); c.setMaximumPoolSize(5); all.add(new HikariDataSource(c));"
    files = {"pom.xml": "<artifactId>HikariCP</artifactId>", "src/App.java": f"class App {{ {method % opens} }}"}
    assert opened(files) == "5+"


def test_fastify_opens_the_pool_of_its_plugin(node):
    main = "import postgres from '@fastify/postgres';\nuse(new Pool({ max: 5 })); app.register(postgres, { max: 7 })"
    assert node(main) == 12
