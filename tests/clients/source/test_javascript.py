import json

import pytest

PG = 'import { Pool } from "pg";\n'


def package(*names, **versions):
    return {"package.json": json.dumps({"dependencies": dict.fromkeys(names, "1") | versions}, indent=1)}


@pytest.mark.parametrize(
    ("code", "env", "expected"),
    [
        ("new Pool()", {}, 10),
        ("new Pool({ max: 0 })", {}, 10),
        ("import Boss from 'pg-boss'; new Pool(); new Boss({ max: 4 })", {}, 14),
        ("import { run } from 'graphile-worker'; new Pool(); run({ maxPoolSize: 4 })", {}, 14),
        ("import { run } from 'graphile-worker'; run({ pgPool: new Pool() })", {}, 10),
        ("const Store = require('connect-pg-simple')(session); new Pool(); new Store({})", {}, 20),
        ("const Store = require('connect-pg-simple')(session); new Store({ pool: new Pool() })", {}, 10),
        ("require('throng')({ workers: 8, start }); new Pool()", {}, 80),
        ("new Pool({ max: -1 })", {}, "1+"),
        ("const max = 7; new Pool({ max })", {}, 7),
        ("const o = { max: 7 } as const; o.max = 9; new Pool(o)", {}, 9),
        ("new Pool({ max: Number(process.env.SLOTS ?? 12) })", {}, 12),
        ("new Pool({ max: Number(process.env.SLOTS ?? 12) })", {"SLOTS": "30"}, 30),
        ("new Pool({ max: Number(process.env.SLOTS ?? 12) })", {"SLOTS": None}, "1+"),
        ("new Pool({ max: +process.env.SLOTS! || 12 })", {"SLOTS": "0"}, 12),
        ("new Pool({ max: parseInt(process.env['SLOTS'] || '4', 10) * 2 + 1 })", {"SLOTS": "6"}, 13),
        ("const { SLOTS = 3 } = process.env; new Pool({ max: SLOTS })", {}, 3),
        ("new Pool({ max: process.env.SLOTS ? Number(process.env.SLOTS) : 8 })", {}, 8),
        ("new Pool({ max: Math.min(Number(process.env.SLOTS), 20) })", {"SLOTS": "50"}, 20),
        ("new Pool({ max: process.env.NODE_ENV === 'production' ? 25 : 2 })", {"NODE_ENV": "production"}, 25),
        ("new Pool({ max: process.env.NODE_ENV === 'production' ? 25 : 2 })", {}, "2..25"),
        ("new Pool({ max: isBig() ? 25 : 2 })", {}, "2..25"),
        ("new Pool({ max: config.get('db.max') })", {}, "1+"),
        ("new Pool({ max: config.get('DB_POOL_MAX') })", {"DB_POOL_MAX": "14"}, 14),
        ("new Pool({ max: 5 })", {"DB_HOST": "db"}, 5),
        ("new Pool({ max: 5, ...extra })", {}, "1+"),
        ("new Pool({ ...extra, max: 5 })", {}, 5),
        ("new Pool({ max: 5, ...(secure() && { ssl: true }) })", {}, 5),
        ("new Pool({ max: 5, ...(big() ? { max: 50 } : {}) })", {}, "5..50"),
        ("new Pool(Object.assign({ max: 5 }, { max: 6 }))", {}, 6),
        ("const o = { max: 5 }; _.merge(o, overrides); new Pool(o)", {}, "1+"),
        ("const o = { max: 5 }; function tune(x) { x.max = 40 }; tune(o); new Pool(o)", {}, 40),
        ("export function open(max = 5) { return new Pool({ max }) }", {}, "1+"),
        ("export function open(options) { return new Pool(options) }", {}, "1+"),
        ("let n = 5; export function set(x) { n = x }; export const open = () => new Pool({ max: n })", {}, "1+"),
        ("const num = (k, d) => Number(process.env[k] ?? d); new Pool({ max: num('SLOTS', 6) })", {}, 6),
        ("class Db { size = 4; open() { this.pool = new Pool({ max: this.size }) } }", {}, 4),
        ("class Db { constructor() { this.o = { max: 4 } } open() { return new Pool(this.o) } }", {}, 4),
        ("const o = { max: 2 }; delete o.max; new Pool(o)", {}, "1+"),
        ("const o = { max: 2 }; keys.forEach((k) => { o[k] = given[k] }); new Pool(o)", {}, "1+"),
        ("function f() { let n = 2; load((v) => { n = v }); new Pool({ max: n }) }", {}, "1+"),
        ("class Db { n = 2; set(x) { this.n = x } open() { return new Pool({ max: this.n }) } }", {}, "1+"),
        ("import { tune } from 'tuner'; const o = { max: 2 }; tune(o); new Pool(o)", {}, "1+"),
        ("const o = { max: 2 }; console.log(o); new Pool(o)", {}, 2),
        ("const max = 50; export const open = (max) => new Pool({ max })", {}, "1+"),
        ("const a = new Pool({ max: 4 }), b = new Pool({ max: 6 })", {}, 10),
        ("const open = () => new Pool({ max: 4 }); open(); open()", {}, 8),
        ("let p; function get() { return (p ??= new Pool({ max: 4 })) }; get(); get()", {}, 4),
        ("function open(local) { if (local) { return new Pool() } return new Pool({ ssl: true }) }", {}, 10),
        ("if (x()) { new Pool({ max: 3 }) } else { new Pool({ max: 9 }) }", {}, "3..9"),
        ("new Pool({ max: 3 }); if (x()) { new Pool({ max: 9 }) }", {}, "3..12"),
        ("for (const url of shards) pools.push(new Pool({ max: 3 }))", {}, "3+"),
        ("shards.map((url) => new Pool({ max: 3 }))", {}, "3+"),
        (
            "let n; switch (process.env.TIER) { case 'a': case 'b': n = 7; break; default: n = 2 }; new Pool({max: n})",
            {"TIER": "a"},
            7,
        ),
        ("// new Pool({ max: 99 })\nconst s = 'new Pool({ max: 98 })'; new Pool({ max: 2 })", {}, 2),
        ("new Pool({ max: 5 @@ ]", {}, "1+"),
        ("new Pool({ max: " + "(" * 3000 + "5" + ")" * 3000 + " })", {}, "1+"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_node_postgres(opened, code, env, expected):
    assert opened({**package("pg"), "db.ts": PG + code}, env) == expected


@pytest.mark.parametrize(
    ("library", "code", "expected"),
    [
        ("pg", "const pg = require('pg'); new pg.Pool({ max: 3 })", 3),
        ("pg", "import pg from 'pg'; const { Pool: P } = pg; new P({ max: 3 })", 3),
        ("pg", "import { Pool as PgPool } from 'pg'; export function open() { return new PgPool({ max: 3 }) }", 3),
        ("pg", "const { Client } = require('pg'); new Client()", 1),
        ("pg", "import { Pool } from 'undici'; import 'pg'; new Pool(url, { max: 3 })", "1+"),
        (
            "pg",
            PG + "import { Kysely } from 'kysely'; new Kysely({ dialect: new D({ pool: new Pool({ max: 3 }) }) })",
            3,
        ),
        ("pg", PG + "import { drizzle } from 'drizzle-orm/node-postgres'; drizzle(new Pool({ max: 3 }))", 3),
        ("pg", "import { drizzle } from 'drizzle-orm/node-postgres'; drizzle(process.env.DATABASE_URL)", 10),
        ("pg-promise", "const pgp = require('pg-promise')(); pgp({ max: 30 })", 30),
        ("postgres", "import postgres from 'postgres'; postgres(process.env.DATABASE_URL)", 10),
        ("postgres", "import postgres from 'postgres'; postgres(process.env.DATABASE_URL, { max: 2 })", 2),
        ("postgres", "import postgres from 'postgres'; postgres('postgres://db/app?max=6')", 6),
        ("knex", "require('knex')({ client: 'pg', pool: { min: 0, max: 7 } })", 7),
        ("knex", "import { knex } from 'knex'; knex({ client: 'pg' }); knex({ client: 'sqlite3' })", 10),
        ("knex", "const k = require('knex'); k({ client: 'pg' }); k({ client: 'pg' }).raw('select 1')", 11),
        ("sequelize", "const { Sequelize } = require('sequelize'); new Sequelize(process.env.DATABASE_URL)", 5),
        ("sequelize", "const Sequelize = require('sequelize'); new Sequelize(a, b, c, { pool: { max: 8 } })", 8),
        ("sequelize", "import { Sequelize } from 'sequelize'; new Sequelize({ replication: { read: [] } })", 10),
        ("typeorm", "import { DataSource } from 'typeorm'; new DataSource({ type: 'postgres', poolSize: 4 })", 4),
        ("typeorm", "import { DataSource } from 'typeorm'; new DataSource({ poolSize: 4, extra: { max: 6 } })", 6),
        (
            "typeorm",
            "import { DataSource } from 'typeorm'; new DataSource({ type: 'mysql', poolSize: 0 })",
            "unlimited",
        ),
        ("typeorm", "import { createConnection } from 'typeorm'; createConnection()", "1+"),
        (
            "typeorm",
            "import { TypeOrmModule } from '@nestjs/typeorm';\n@Module({ imports: [TypeOrmModule.forRootAsync("
            "{ useFactory: (c) => ({ url: c.get('url'), poolSize: 17 }) })] })\nexport class App {}",
            17,
        ),
        ("mysql2", "import mysql from 'mysql2/promise'; mysql.createPool({ connectionLimit: 0 })", "unlimited"),
        ("mysql2", "require('mysql2').createPool({ host: 'db' })", 10),
    ],
)
def test_libraries(opened, library, code, expected):
    assert opened({**package(library), "db.ts": code}, {"DATABASE_URL": "postgres://db/app"}) == expected


def test_a_number_cites_its_literal_in_another_file(scanned):
    files = {
        **package("pg"),
        "src/db.ts": PG + 'import { sizes } from "@/config/index.js";\nnew Pool({ max: sizes.db })',
        "src/config/index.ts": 'export * from "./sizes";',
        "src/config/sizes.ts": "export const sizes = {\n  db: 21,\n};",
    }
    (connection,) = scanned(files)
    assert connection["pool"]["high"] == 21
    assert connection["pool"]["source"] == {"file": "app/src/config/sizes.ts", "line": 2}


def test_an_unknown_cites_the_line_that_sets_it(scanned):
    (connection,) = scanned({**package("pg"), "db.js": PG + "new Pool({\n  max: settings.size,\n})"})
    assert (connection["pool"]["high"], connection["pool"]["source"]) == (None, {"file": "app/db.js", "line": 3})


@pytest.mark.parametrize(("env", "expected"), [({"NODE_ENV": "production"}, 20), ({"NODE_ENV": None}, "2..20")])
def test_knexfile_by_environment(opened, env, expected):
    files = {
        **package("knex", "pg"),
        "knexfile.js": "module.exports = { test: { pool: { max: 99 } }, development: { pool: { max: 2 } },"
        " production: { pool: { max: 20 } } }",
        "src/db.js": "module.exports = require('knex')(require('../knexfile')[process.env.NODE_ENV || 'development'])",
    }
    assert opened(files, env) == expected
    assert opened({**files, "src/db.js": ""}, env) == expected


def test_the_layout_that_sequelize_generates(opened):
    index = """
        const Sequelize = require("sequelize");
        const config = require(__dirname + "/../config/config.json")[process.env.NODE_ENV];
        module.exports = config.url ? new Sequelize(config.url, config) : new Sequelize(config.name, "app", "", config);
    """
    files = {**package("sequelize"), "config/config.json": '{"live": {"pool": {"max": 12}}}', "models/index.js": index}
    assert opened(files, {"NODE_ENV": "live"}) == 12


def test_tests_scripts_and_vendored_code_are_not_source(opened):
    others = ("db.test.ts", "__tests__/a.ts", "scripts/backfill.ts", "node_modules/x/index.js", "dist/db.js")
    files = {
        **package("pg"),
        "db.ts": PG + "new Pool({ max: 3 })",
        **dict.fromkeys(others, PG + "new Pool({ max: 50 })"),
    }
    assert opened(files) == 3
    assert opened(files, command=["tsx", "scripts/backfill.ts"]) == 50


def test_separate_files_may_be_separate_programs(opened):
    assert (
        opened({**package("pg"), "a.ts": PG + "new Pool({ max: 3 })", "b.ts": PG + "new Pool({ max: 8 })"}) == "8..11"
    )


def test_a_factory_opens_a_pool_for_each_call_in_another_file(opened):
    files = {
        **package("pg"),
        "db.ts": PG + "export const open = (max: number) => new Pool({ max })",
        "main.ts": 'import { open } from "./db"; const a = open(4), b = open(6)',
    }
    assert opened(files) == 10


@pytest.mark.parametrize("specifier", ["@shop/db", "../packages/db/src"])
def test_a_workspace_package_is_source_too(opened, specifier):
    files = {
        **package(*[specifier] * specifier.startswith("@")),
        "main.ts": f'import {{ openDatabase }} from "{specifier}"; openDatabase()',
        "../packages/db/package.json": '{"name": "@shop/db", "dependencies": {"pg": "8"}}',
        "../packages/db/src/index.ts": PG
        + "export const openDatabase = () => new Pool({ max: 6 }); export const openArchive = () => new Pool()",
    }
    assert opened(files) == 6


SCHEMA = {"prisma/schema.prisma": 'datasource db {\n provider = "postgresql"\n url = env("DATABASE_URL")\n}'}
LIMITED = {"DATABASE_URL": "postgres://db/app?connection_limit=3"}


@pytest.mark.parametrize(
    ("env", "config", "expected"),
    [(LIMITED, "", 3), ({"DATABASE_URL": "postgres://db/a"}, "node_cpus: 8", 17), ({}, "", "3+")],
)
def test_prisma_6(opened, env, config, expected):
    code = 'import { PrismaClient } from "@prisma/client"; export class Service extends PrismaClient {}'
    assert opened({**package(**{"@prisma/client": "^6.1"}), **SCHEMA, "db.ts": code}, env, config=config) == expected


def test_prisma_7_ignores_the_limit_in_the_url(opened):
    code = """
        import { PrismaPg } from "@prisma/adapter-pg";
        import { PrismaClient } from "./generated/client";
        const adapter = new PrismaPg({ connectionString: process.env.DATABASE_URL });
        export const prisma = globalThis.prisma ?? new PrismaClient({ adapter });
    """
    generated = {"generated/client.ts": "export const PrismaClient = make()"}
    assert opened({**package(**{"@prisma/client": "7.1.0"}), **generated, "db.ts": code}, LIMITED) == 10


@pytest.mark.parametrize(
    "getter",
    [
        "let pool; export function getPool() { if (!pool) pool = new Pool({ max: 4 }); return pool }",
        "class Db { p = null; get() { return (this.p ??= new Pool({ max: 4 })) } }\n"
        "const db = new Db(); export function getPool() { return db.get() }",
    ],
)
def test_a_singleton_is_one_pool_however_many_use_it(opened, getter):
    user = 'import { getPool } from "./db"; export function %s(id) { return getPool().query(id) }'
    main = 'import { findOrder } from "./orders"; export function handler(event) { findOrder(event.id) }'
    files = {"db.ts": PG + getter, "orders.ts": user % "findOrder", "users.ts": user % "findUser", "main.ts": main}
    assert opened({**package("pg"), **files}) == 4


@pytest.mark.parametrize(("env", "expected"), [({"NODE_ENV": "production"}, 20), ({"SLOTS": "7"}, 7), ({}, "10..20")])
def test_the_config_package(opened, env, expected):
    files = {
        **package("pg", "config"),
        "config/default.json": '{"db": {"max": 10}}',
        "config/production.json": '{"db": {"max": "20"}}',
        "config/custom-environment-variables.json": '{"db": {"max": "SLOTS"}}',
        "db.js": PG + "const config = require('config'); new Pool({ max: parseInt(config.get('db.max')) })",
    }
    assert opened(files, env) == expected


def test_a_committed_env_file_may_be_loaded(opened):
    files = {**package("pg"), ".env": "SLOTS=30", "db.js": PG + "new Pool({ max: Number(process.env.SLOTS || 5) })"}
    assert (opened(files), opened(files, {"SLOTS": "8"})) == ("5..30", 8)


def test_an_application_on_sqlite_is_no_client(scanned):
    files = {**package("knex"), "db.js": "require('knex')({ client: 'better-sqlite3' })"}
    assert scanned(files, {"DATABASE_URL": False}) == []


def test_a_file_saved_on_windows(opened):
    code = "\ufeff" + PG + "new Pool({\n  max: 6,\n})"
    assert opened({**package("pg"), "db.ts": code.replace("\n", "\r\n").encode()}) == 6


NEST = "import { TypeOrmModule } from '@nestjs/typeorm';\n%s\n@Module({ imports: [TypeOrmModule.%s] }) class App {}"


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ('{"baseUrl": "./lib", /* as usual */ }', "store/options"),
        ('{"paths": {"@*": ["./x/*"], "@store/*": ["./lib/store/*"]}}', "@store/options"),
        ('{"baseUrl": "lib", "paths": {"options": ["store/options.ts"]}}', "options"),
    ],
)
def test_imports_follow_tsconfig(opened, options, name):
    files = {
        **package("pg"),
        "tsconfig.json": '{"extends": "./tsconfig.base"}',
        "tsconfig.base.json": f'{{"compilerOptions": {options}}}',
        "lib/store/options.ts": "export const options = { max: 7 }",
        "main.ts": f"{PG} import {{ options }} from '{name}'; new Pool(options)",
    }
    assert opened(files) == 7


@pytest.mark.parametrize(("use", "expected"), [("passport.initialize()", 7), ("cli.initialize()", "7..10")])
def test_a_data_source_that_is_never_initialised_opens_nothing(opened, use, expected):
    files = {
        **package("typeorm"),
        "app.ts": NEST % ("", "forRoot({ poolSize: 7 })"),
        "cli.ts": "import { DataSource } from 'typeorm'; export default new DataSource({ poolSize: 3 })",
        "main.ts": f"import cli from './cli'; {use}",
    }
    assert opened(files) == expected


@pytest.mark.parametrize(
    ("config", "env", "expected"),
    [
        ({"ormconfig.js": "module.exports = { type: 'postgres', extra: { max: 6 } }"}, {}, 6),
        ({"ormconfig.json": '{"type": "postgres"}'}, {}, 10),
        ({"ormconfig.json": '[{"type": "postgres"}]'}, {}, "1+"),
        ({"ormconfig.json": '{"type": "postgres"}'}, {"TYPEORM_CONNECTION": "postgres"}, "1+"),
    ],
)
def test_typeorm_without_options_reads_ormconfig(opened, config, env, expected):
    assert opened({**package("typeorm"), "app.ts": NEST % ("", "forRoot()"), **config}, env) == expected


@pytest.mark.parametrize(("options", "expected"), [("poolSize: 6", 6), ("poolSize: this.size", "1+"), ("", 10)])
def test_nest_takes_options_from_a_class(opened, options, expected):
    maker = f"class Maker {{ createTypeOrmOptions() {{ return {{ type: 'postgres', {options} }} }} }}"
    assert opened({**package("typeorm"), "app.ts": NEST % (maker, "forRootAsync({ useClass: Maker })")}) == expected


def test_strapi_opens_what_its_config_returns(opened):
    config = "export default ({ env }) => ({ connection: { client: 'postgres', pool: { max: env.int('SLOTS', 6) } } })"
    files = {**package("@strapi/strapi", "pg"), "config/database.ts": config}
    assert (opened(files), opened(files, {"SLOTS": "9"})) == (6, 9)
    assert opened({**files, "config/env/production/database.ts": config}) == "1+"
