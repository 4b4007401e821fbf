"""The checks and conversions that careful code puts a size through."""

import pytest

SEVEN = {"SLOTS": "7"}
SETTINGS = "from pydantic import AliasChoices, BaseSettings, Field\nclass S(BaseSettings):\n  n: "


@pytest.mark.parametrize(
    ("code", "size", "expected"),
    [
        ("const given = {}", "typeof given.max === 'number' ? given.max : 3", 3),
        ("const raw = process.env.SLOTS", r"/^\d+$/.test(raw) ? Number(raw) : 3", 7),
        ("const raw = process.env.SLOTS", "/^[a-f]+$/.test(raw) ? Number(raw) : 3", "3..7"),
        ("const raw = process.env.SLOTS ?? ''", "raw.length > 0 ? Number(raw) : 3", 7),
        ("", "Math.round(process.env.SLOTS / 2)", 4),
        ("", "Boolean(process.env.VERCEL) ? 1 : 3", 3),
        ("import env from 'env-var'", "env.get('SLOTS').default('3').asIntPositive()", 7),
        ("import env from 'env-var'", "env.get('OTHER').default('3').asIntPositive()", 3),
        ("import { z } from 'zod'", "z.string().transform(Number).pipe(z.number()).parse(process.env.SLOTS)", 7),
        ("function size(kind) { if (kind) return 3; throw new Error() }", "size(find())", 3),
        ("function size(kind) { if (!kind) throw new Error(); if (kind.small) return 3 }", "size(find())", "3..10"),
        ("", "Number('2.4.8'.split('.', 2).length)", 2),
    ],
)
def test_javascript(opened, code, size, expected):
    assert opened({"a.ts": f"import {{ Pool }} from 'pg'\n{code}\nnew Pool({{ max: {size} }})"}, SEVEN) == expected


@pytest.mark.parametrize(
    ("code", "size", "expected"),
    [
        ("raw = os.getenv('SLOTS', '')", "int(raw) if raw.isdigit() else 3", 7),
        ("", "3 if os.getenv('MODE', 'live').upper() == 'LIVE' else 1", 3),
        ("", "round(int(os.environ['SLOTS']) * 1.3)", 9),
        ("", "len('2.4.8'.split('.', 1))", 2),
        ("class S:\n  n = 3\nsetattr(S, 'n', 9)", "S.n", 9),
        ("class S:\n  n = 3\nfor key, value in load():\n  setattr(S, key, value)", "S.n", "1+"),
        (SETTINGS + "Annotated[int, Field(alias='SLOTS')] = 3", "S().n", 7),
        (SETTINGS + "int = Field(3, validation_alias=AliasChoices('OTHER', 'SLOTS'))", "S().n", 7),
        ("class Lazy:\n  def __getattr__(self, key):\n    return {'slots': 6}[key]", "Lazy().slots", 6),
    ],
)
def test_python(opened, code, size, expected):
    engine = f"import os, sqlalchemy\n{code}\nsqlalchemy.create_engine(u, max_overflow=0, pool_size={size})"
    assert opened({"a.py": engine}, SEVEN) == expected


@pytest.mark.parametrize(("given", "expected"), [("false", 50), ("0", 50), ("True", 5), (None, "5..50"), (False, 50)])
@pytest.mark.parametrize(
    ("code", "flag"),
    [
        ("from pydantic import BaseSettings\nclass S(BaseSettings):\n  small: bool = False", "S().small"),
        ("from decouple import config", "config('SMALL', default=False, cast=bool)"),
        ("import environ\nenv = environ.Env(SMALL=(bool, False))", "env('SMALL')"),
        ("import environ\nenv = environ.Env()", "env.bool('SMALL', False)"),
    ],
)
def test_a_settings_library_reads_false_as_false(opened, code, flag, given, expected):
    engine = f"import sqlalchemy\n{code}\nsqlalchemy.create_engine(u, max_overflow=0, pool_size=5 if {flag} else 50)"
    assert opened({"a.py": engine}, {"SMALL": given}) == expected


def test_envalid_reads_false_as_false(opened):
    code = (
        "import { Pool } from 'pg'\nimport { bool, cleanEnv } from 'envalid'\n"
        "new Pool({ max: cleanEnv(process.env, { SMALL: bool() }).SMALL ? 5 : 50 })"
    )
    assert opened({"a.ts": code}, {"SMALL": "false"}) == 50


def test_a_go_method_reads_its_receiver(opened):
    code = (
        'package main\nimport "database/sql"\n'
        'func (c *Config) Open() { db, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns(c.Slots) }\n'
        "func main() { c := &Config{Slots: 7}\nc.Open() }"
    )
    assert opened({"go.mod": "module shop\nrequire github.com/lib/pq v1.10.9", "main.go": code}) == 7


def test_go_methods_of_one_name_go_by_their_type(opened):
    files = {
        "go.mod": "module shop\nrequire github.com/lib/pq v1.10.9",
        "config/sizes.go": "package config\nfunc (s Small) Slots() int { return s.N }\n"
        "func (l *Large) Slots() int { return l.N * 10 }",
        "main.go": 'package main\nimport (\n"database/sql"\n"shop/config"\n)\n'
        'func main() { db, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns(config.Small{N: 7}.Slots()) }',
    }
    assert opened(files) == 7


def test_rails_is_in_production_under_a_flag_that_is_not_known(opened):
    files = {"Gemfile": 'gem "rails"', "config/database.yml": "production: {adapter: postgresql, pool: 30}"}
    assert opened(files, {"STAGE": None}, ["puma", "--environment", "$(STAGE)"]) == 30


def test_a_php_array_with_a_broken_entry(opened):
    files = {
        "composer.json": '{"require": {"laravel/framework": "11"}}',
        "config/database.php": "<?php return ['a' => ['driver' => pgsql']];",
    }
    assert opened(files) == 1
