"""The ways in which applications usually keep their settings."""

import pytest

PG = "import { Pool } from 'pg'\n"
NEST = """import { TypeOrmModule } from '@nestjs/typeorm'
import { ConfigModule, ConfigService } from '@nestjs/config'
import settings from './settings'
@Module({imports: [ConfigModule.forRoot(%s), TypeOrmModule.forRootAsync({
  inject: [ConfigService],
  useFactory: (c: ConfigService) => (%s),
})]})
export class AppModule {}
"""
ZOD = PG + "import { z } from 'zod'\n"
ENGINE = "import os\nfrom sqlalchemy import create_engine\n"
PYDANTIC = ENGINE + ("from pydantic_settings import BaseSettings, SettingsConfigDict\nfrom pydantic import BaseModel\n")
GO = (
    'package main\nimport (\n"database/sql"\n"os"\n"strconv"\n"%s"\n)\n%s\nfunc main() {\n'
    '%s\ndb, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns(%s)\n}\n'
)

CASES = [
    ("nest-get", {"a.ts": NEST % ("", "{type: 'postgres', poolSize: c.get<number>('SLOTS', 7)}")}, {}, 7),
    ("nest-get-set", {"a.ts": NEST % ("", "{type: 'postgres', poolSize: c.get('SLOTS') ?? 7}")}, {"SLOTS": "4"}, 4),
    (
        "nest-load",
        {
            "a.ts": NEST % ("{load: [settings]}", "{type: 'postgres', poolSize: c.get('db.slots')}"),
            "settings.ts": "export default () => ({db: {slots: parseInt(process.env.SLOTS, 10) || 6}})",
        },
        {},
        6,
    ),
    (
        "nest-register",
        {
            "a.ts": NEST % ("{load: [settings]}", "c.get('db')"),
            "settings.ts": (
                "import {registerAs} from '@nestjs/config'\n"
                "export default registerAs('db', () => ({type: 'postgres', host: process.env.H}))"
            ),
        },
        {},
        10,
    ),
    ("nest-plain", {"a.ts": NEST % ("", "{type: 'postgres', url: c.get('DATABASE_URL')}")}, {}, 10),
    (
        "zod",
        {
            "a.ts": ZOD
            + (
                "const env = z.object({SLOTS: "
                "z.coerce.number().int().default(12)}).parse(process.env)\nnew Pool({max: env.SLOTS})"
            )
        },
        {},
        12,
    ),
    (
        "envalid",
        {
            "a.ts": PG
            + (
                "import {cleanEnv, num} from 'envalid'\n"
                "const env = cleanEnv(process.env, {SLOTS: num({default: 12})})\n"
                "new Pool({max: env.SLOTS})"
            )
        },
        {},
        12,
    ),
    (
        "global",
        {
            "a.ts": PG
            + (
                "const g = globalThis as any\nexport const pool = g.pool ?? new Pool({max: 4})\n"
                "if (process.env.NODE_ENV !== 'production') g.pool = pool"
            )
        },
        {},
        4,
    ),
    (
        "lazy-args",
        {
            "a.ts": PG
            + (
                "let pool\nexport function getThePool(log) {\n if (!pool) { pool = new Pool({max: 4}) }\n return pool }"
            ),
            "b.ts": (
                "import {getThePool} from './a'\nexport function x() { getThePool(true) }\n"
                "export function y() { getThePool() }"
            ),
        },
        {},
        4,
    ),
    (
        "static",
        {
            "a.ts": PG
            + (
                "export class Db {\n static instance\n"
                " constructor() { this.pool = new Pool({max: 4}) }\n"
                " static getInstance() { if (!Db.instance) Db.instance = new Db()\n"
                " return Db.instance } }"
            ),
            "b.ts": (
                "import {Db} from './a'\nexport function x() { Db.getInstance() }\n"
                "export function y() { Db.getInstance() }"
            ),
        },
        {},
        4,
    ),
    (
        "seq-cli",
        {
            "package.json": '{"dependencies": {"sequelize": "6"}}',
            "models/index.js": (
                "const Sequelize = require('sequelize')\n"
                "const env = process.env.NODE_ENV || 'development'\n"
                "const config = require(__dirname + '/../config/config.js')[env]\nlet s\n"
                "if (config.use_env_variable) { s = new "
                "Sequelize(process.env[config.use_env_variable], config) } else { s = new "
                "Sequelize(config.database, config.username, config.password, config) }"
            ),
            "config/config.js": "module.exports = {production: {dialect: 'postgres', pool: {max: 9}}}",
        },
        {"NODE_ENV": "production"},
        9,
    ),
    (
        "config-obj",
        {
            "package.json": '{"dependencies": {"pg": "8", "config": "3"}}',
            "config/default.json": '{"db": {"max": 3}}',
            "a.js": PG + "import config from 'config'\nnew Pool(config.get('db'))",
        },
        {},
        3,
    ),
    (
        "config-prop",
        {
            "package.json": '{"dependencies": {"pg": "8", "config": "3"}}',
            "config/default.json": '{"db": {"max": 3}}',
            "a.js": PG
            + ("import config from 'config'\nnew Pool({max: config.has('db.max') ? config.get('db.max') : 8})"),
        },
        {},
        3,
    ),
    (
        "config-js",
        {
            "package.json": '{"dependencies": {"pg": "8", "config": "3"}}',
            "config/default.js": "module.exports = {db: {max: 3}}",
            "a.js": PG + "import config from 'config'\nnew Pool({max: config.get('db.max')})",
        },
        {},
        3,
    ),
    (
        "isnan",
        {
            "a.ts": PG
            + (
                "function int(k, d) { const n = parseInt(process.env[k] ?? '', 10); return "
                "Number.isNaN(n) ? d : n }\nnew Pool({max: int('SLOTS', 6)})"
            )
        },
        {},
        6,
    ),
    (
        "isfinite",
        {"a.ts": PG + "const n = Number(process.env.SLOTS)\nnew Pool({max: Number.isFinite(n) && n > 0 ? n : 6})"},
        {},
        6,
    ),
    (
        "mikro",
        {
            "package.json": '{"dependencies": {"@mikro-orm/postgresql": "6"}}',
            "a.ts": "import {MikroORM} from '@mikro-orm/postgresql'\nMikroORM.init({pool: {max: 4}})",
        },
        {},
        4,
    ),
    (
        "property",
        {
            "a.py": PYDANTIC
            + (
                "class S(BaseSettings):\n  n: int = 3\n  @property\n  def opts(self):\n"
                "    return {'pool_size': self.n}\ncreate_engine(u, **S().opts)"
            )
        },
        {},
        13,
    ),
    (
        "nested",
        {
            "a.py": PYDANTIC
            + (
                "class D(BaseModel):\n  n: int = 3\nclass S(BaseSettings):\n  db: D = D()\n"
                "create_engine(u, pool_size=S().db.n)"
            )
        },
        {},
        13,
    ),
    (
        "factory",
        {
            "a.py": PYDANTIC
            + (
                "from pydantic import Field\nclass D(BaseSettings):\n  n: int = 3\n"
                "class S(BaseSettings):\n  db: D = Field(default_factory=D)\n"
                "create_engine(u, pool_size=S().db.n)"
            )
        },
        {},
        13,
    ),
    (
        "dataclass",
        {
            "a.py": ENGINE
            + (
                "from dataclasses import dataclass, field\n@dataclass\nclass S:\n"
                "  n: int = field(default_factory=lambda: int(os.getenv('N', '3')))\n"
                "create_engine(u, pool_size=S().n)"
            )
        },
        {},
        13,
    ),
    (
        "getattr",
        {
            "a.py": PYDANTIC
            + ("class S(BaseSettings):\n  n: int = 3\ns = S()\ncreate_engine(u, pool_size=getattr(s, 'n', 9))")
        },
        {},
        13,
    ),
    (
        "starlette",
        {
            "a.py": ENGINE
            + (
                "from starlette.config import Config\nconfig = Config('.env')\n"
                "create_engine(u, pool_size=config('N', cast=int, default=3))"
            )
        },
        {},
        13,
    ),
    (
        "startswith",
        {
            "a.py": ENGINE
            + (
                "u = os.environ['DATABASE_URL']\nif u.startswith('sqlite'):\n"
                "  e = create_engine(u, connect_args={})\nelse:\n  e = create_engine(u, pool_size=20)"
            )
        },
        {},
        30,
    ),
    (
        "in-sqlite",
        {
            "a.py": ENGINE
            + (
                "u = os.environ['DATABASE_URL']\nkw = {} if 'sqlite' in u else {'pool_size': 20}\n"
                "e = create_engine(u, **kw)"
            )
        },
        {},
        30,
    ),
    (
        "queuepool",
        {
            "a.py": ENGINE
            + (
                "from sqlalchemy import pool\n"
                "create_engine('postgresql://', pool=pool.QueuePool(c, max_overflow=5, pool_size=10))"
            )
        },
        {},
        15,
    ),
    ("gino", {"a.py": "import sqlalchemy\nfrom gino import create_engine\ncreate_engine(u, max_size=7)"}, {}, 7),
    ("databases", {"a.py": "from databases import Database\nDatabase(u, min_size=1, max_size=7)"}, {}, 7),
    (
        "py-global",
        {
            "a.py": ENGINE
            + (
                "_e = None\ndef get_engine(url=None):\n  global _e\n  if _e is None:\n"
                "    _e = create_engine(url)\n  return _e\ndef a():\n  get_engine()\ndef b():\n"
                "  get_engine(X)"
            )
        },
        {},
        15,
    ),
    (
        "environ-scheme",
        {"a.py": ENGINE + "import environ\nenv = environ.Env(N=(int, 3))\ncreate_engine(u, pool_size=env('N'))"},
        {},
        13,
    ),
    (
        "dj-conf",
        {
            "settings.py": (
                "from configurations import Configuration\nclass Base(Configuration):\n"
                "  DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}\n"
                "class Production(Base):\n  pass"
            )
        },
        {"GUNICORN_THREADS": "3"},
        3,
    ),
    (
        "dj-split",
        {
            "manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'p.settings')",
            "p/settings.py": "from split_settings.tools import include\ninclude('parts/db.py')",
            "p/parts/db.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}",
        },
        {"GUNICORN_THREADS": "3"},
        3,
    ),
    (
        "dj-local",
        {
            "settings.py": (
                "DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}\ntry:\n"
                "  from .local import *\nexcept ImportError:\n  pass"
            )
        },
        {"GUNICORN_THREADS": "3"},
        3,
    ),
    (
        "dj-update",
        {
            "settings.py": (
                "import dj_database_url\n"
                "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n"
                "DATABASES['default'].update(dj_database_url.config(conn_max_age=500))"
            )
        },
        {"GUNICORN_THREADS": "3"},
        3,
    ),
    (
        "go-envconfig",
        {
            "main.go": GO
            % (
                "github.com/kelseyhightower/envconfig",
                'type C struct {\nN int `envconfig:"SLOTS" default:"8"`\n}',
                'var c C\nenvconfig.Process("", &c)',
                "c.N",
            )
        },
        {},
        8,
    ),
    (
        "go-env",
        {
            "main.go": GO
            % (
                "github.com/caarlos0/env/v11",
                'type C struct {\nN int `env:"SLOTS" envDefault:"8"`\n}',
                "c := C{}\nenv.Parse(&c)",
                "c.N",
            )
        },
        {},
        8,
    ),
    (
        "go-helper",
        {
            "main.go": GO
            % (
                "fmt",
                (
                    "func geti(k string, d int) int {\nif v, ok := os.LookupEnv(k); ok {\n"
                    "if n, err := strconv.Atoi(v); err == nil {\nreturn n\n}\n}\nreturn d\n}\n"
                    'type C struct { N int }\nfunc load() *C { return &C{N: geti("SLOTS", 8)} }'
                ),
                "c := load()",
                "c.N",
            )
        },
        {},
        8,
    ),
    (
        "go-otel",
        {
            "main.go": (
                'package main\nimport (\n"database/sql"\n"github.com/XSAM/otelsql"\n)\nfunc main() {\n'
                'db, _ := otelsql.Open("postgres", u)\n}'
            )
        },
        {},
        "unlimited",
    ),
    (
        "nest-joi",
        {
            "a.ts": "import * as Joi from 'joi'\n"
            + NEST
            % (
                "{validationSchema: Joi.object({SLOTS: Joi.number().default(30)})}",
                "{type: 'postgres', poolSize: c.get('SLOTS', 7)}",
            )
        },
        {},
        30,
    ),
    ("nest-validate", {"a.ts": NEST % ("{validate}", "{type: 'postgres', poolSize: c.get('SLOTS', 7)}")}, {}, "1+"),
    (
        "nest-unread-load",
        {"a.ts": NEST % ("{load: [fromVault]}", "{type: 'postgres', poolSize: c.get('db.slots', 7)}")},
        {},
        "1+",
    ),
    (
        "nest-wrapper",
        {
            "a.ts": "import {AppConfigService} from './c'\n" + NEST.replace("c: ", "c: App") % ("", "c.postgres"),
            "c.ts": (
                "import {ConfigService} from '@nestjs/config'\nexport class AppConfigService {\n"
                " constructor(private c: ConfigService) {}\n"
                " get postgres() { return {type: 'postgres', poolSize: this.c.get('SLOTS')} } }"
            ),
        },
        {"SLOTS": "4"},
        4,
    ),
    (
        "zod-set",
        {
            "a.ts": ZOD
            + (
                "const r = z.object({SLOTS: "
                "z.string().default('12').transform(Number)}).safeParse(process.env)\n"
                "new Pool({max: r.data.SLOTS})"
            )
        },
        {"SLOTS": "3"},
        3,
    ),
    (
        "zod-changed",
        {
            "a.ts": ZOD
            + (
                "const env = z.object({N: z.coerce.number().default(4).transform(n => n * "
                "2)}).parse(process.env)\nnew Pool({max: env.N})"
            )
        },
        {},
        8,
    ),
    (
        "zod-piped",
        {
            "a.ts": ZOD
            + ("const env = z.object({N: z.string().pipe(other)}).parse(process.env)\nnew Pool({max: env.N})")
        },
        {},
        "1+",
    ),
    (
        "t3",
        {
            "a.ts": ZOD
            + (
                "import {createEnv} from '@t3-oss/env-core'\n"
                "const env = createEnv({server: {N: z.coerce.number().default(4)}})\n"
                "new Pool({max: env.N})"
            )
        },
        {},
        4,
    ),
    (
        "enum-key",
        {"a.ts": PG + "enum Db { main = 'main' }\nconst all = {[Db.main]: {max: 4}}\nnew Pool(all.main)"},
        {},
        4,
    ),
    (
        "lazy-by-name",
        {
            "a.ts": PG
            + (
                "const pools = {}\nexport function getThePool(name) {\n"
                " if (!pools[name]) { pools[name] = new Pool({max: 4}) }\n return pools[name] }"
            ),
            "b.ts": (
                "import {getThePool} from './a'\nexport function x() { getThePool('a') }\n"
                "export function y() { getThePool('b') }"
            ),
        },
        {},
        "4..8",
    ),
    (
        "required-field",
        {"a.py": PYDANTIC + "class S(BaseSettings):\n  n: int\ncreate_engine(u, pool_size=S().n)"},
        {},
        "11+",
    ),
    (
        "required-variable",
        {"a.py": ENGINE + "from decouple import config\ncreate_engine(u, pool_size=config('N'))"},
        {},
        "11+",
    ),
    ("aiomysql", {"a.py": "import aiomysql\naiomysql.create_pool(host=h, maxsize=3)"}, {}, 3),
    (
        "dj-test-run",
        {
            "settings.py": (
                "import sys\nDATABASES = {'default': {'ENGINE': 'x.postgresql'}}\n"
                "if 'test' in sys.argv:\n  DATABASES = other()"
            )
        },
        {"GUNICORN_THREADS": "3"},
        3,
    ),
    (
        "go-prefix",
        {"main.go": GO % ("fmt", 'type C struct {\nN int `env:"SLOTS, default=8"`\n}', "c := load()", "c.Db.N")},
        {"SHOP_SLOTS": "5"},
        5,
    ),
    (
        "go-overwritten",
        {
            "main.go": GO
            % (
                "fmt",
                'type C struct {\nN int `env:"SLOTS" envDefault:"8"`\n}\nfunc grow(c *C) { c.N = 99 }',
                "c := load()",
                "c.N",
            )
        },
        {},
        "1+",
    ),
    (
        "go-file",
        {
            "main.go": GO
            % ("fmt", 'type C struct {\nN int `yaml:"n" env:"SLOTS" env-default:"8"`\n}', "c := load()", "c.N")
        },
        {},
        "1+",
    ),
]


@pytest.mark.parametrize(("files", "env", "expected"), [case[1:] for case in CASES], ids=[case[0] for case in CASES])
def test_a_size_is_followed(opened, files, env, expected):
    assert opened(files, env) == expected


@pytest.mark.parametrize(("imports", "expected"), [("db", 12), ("db, load", "12..27"), ("db, celery", "12..27")])
def test_only_the_program_that_the_command_starts(opened, imports, expected):
    files = {
        "web.py": f"import {imports}",
        "db.py": ENGINE + "engine = create_engine(u, pool_size=2)",
        "load.py": ENGINE + "def main():\n  create_engine(u)",
    }
    assert opened(files, command=["uvicorn", "web:app"]) == expected


def test_the_config_package_in_another_folder(opened):
    files = {
        "package.json": '{"dependencies": {"pg": "8", "config": "3"}}',
        "a/conf/default.yaml": "db: {max: 3}",
        "a/conf/custom-environment-variables.json": '{"db": {"max": "SLOTS"}}',
        "a.js": PG + "import config from 'config'\nnew Pool(config.get('db'))",
    }
    assert opened(files, {"NODE_CONFIG_DIR": "a/conf", "SLOTS": "6"}) == 6


SETTINGS = "class S(BaseSettings):\n  n: int = 3\n"
SIZED = "\ncreate_engine(u, pool_size=S().n)"
GETTER = "_s = None\ndef get():\n  global _s\n  if _s is None:\n    _s = S()\n  return _s\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (SETTINGS + GETTER + "def main():\n  create_engine(u, pool_size=get().n)", 13),
        (
            SETTINGS + GETTER + "def use(s):\n  global _s\n  _s = s\ndef f():\n  create_engine(u, pool_size=get().n)",
            "11+",
        ),
        (SETTINGS + "  @model_validator(mode='after')\n  def check(self):\n    self.n = 50" + SIZED, "11+"),
        (SETTINGS + "  model_config = SettingsConfigDict(yaml_file='c.yaml')" + SIZED, "11+"),
        ("class S:\n  n: int = 3\n  def __post_init__(self):\n    self.n = 50" + SIZED, "11+"),
        ("os.environ.setdefault('N', '40')\ncreate_engine(u, pool_size=int(os.getenv('N', 5)))", 50),
        ("create_engine(u)\nuvicorn.run('a:app', host=where(), workers=4)", 60),
        ("create_engine(u)\nuvicorn.run('a:app', workers=1)", 15),
    ],
)
def test_what_else_may_change_a_figure(opened, code, expected):
    assert opened({"a.py": PYDANTIC + code}) == expected
