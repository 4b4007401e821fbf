"""Pools that are resized once open, or kept one for each key."""

import pytest

NODE = {"package.json": '{"dependencies": {"pg": "8"}}'}
PYTHON = {"requirements.txt": "sqlalchemy\npsycopg2\n"}


@pytest.mark.parametrize(
    ("code", "figure"),
    [
        ("pg.defaults.poolSize = 50; new pg.Pool();", "10..50"),
        ("pg.defaults.poolSize = 50; new pg.Pool({max: 3});", 3),
        ("const pool = new pg.Pool(); pool.options.max = 50;", 50),
        ("const all = new Map(); function get(id) { all.set(id, new pg.Pool({max: 5})); }", "5+"),
        (
            "const all = new Map(); function get(id) {\nconst pool = new pg.Pool({max: 5});\nall.set(id, {pool});\n}",
            "5+",
        ),
        ("const all = {}; function get(id) { return all[id] ??= new pg.Pool({max: 5}); }", "5+"),
        ("const all = new Map(); all.set('main', new pg.Pool({max: 5}));", 5),
        ("const all = {}; all[process.env.DATABASE_URL] = new pg.Pool({max: 5});", 5),
        ("const key = Symbol.for('pool'); globalThis[key] ??= new pg.Pool({max: 5});", 5),
    ],
)
def test_node(opened, code, figure):
    assert opened({**NODE, "index.js": f"const pg = require('pg');\n{code}\n"}) == figure


@pytest.mark.parametrize(
    ("code", "figure"),
    [
        ("ALL = {}\ndef get(key):\n    if key not in ALL:\n        ALL[key] = create_engine(url(key))", "15+"),
        ("@lru_cache\ndef get(tenant):\n    return create_engine(url(tenant))", "15+"),
        ("@lru_cache\ndef get(url):\n    return create_engine(url)", "15+"),
        ("@lru_cache\ndef get(url):\n    return create_engine(url)\nget('a')\nget('b')\nget('a')", 30),
    ],
)
def test_python(opened, code, figure):
    imports = "from functools import lru_cache\nfrom sqlalchemy import create_engine\n"
    assert opened({**PYTHON, "main.py": f"{imports}{code}\n"}) == figure
