"""Runner config is read with the same expressions as pools are."""

import pytest

GUNICORN = {"requirements.txt": "asyncpg", "db.py": "import asyncpg\nasyncpg.create_pool(max_size=1)"}
RAILS = {"Gemfile": "gem 'rails'", "config/database.yml": "production:\n  pool: 1"}
PM2 = {"package.json": '{"dependencies": {"pg": "8"}}', "db.js": "new (require('pg').Pool)({ max: 1 })"}
BY_CPUS = "import multiprocessing\nworkers = multiprocessing.cpu_count() * 2 + 1"


@pytest.mark.parametrize(
    ("text", "env", "config", "expected"),
    [
        ("import os\nworkers = int(os.environ.get('N', 3))", {}, "", 3),
        ("import os\nworkers = int(os.environ.get('N', 3))", {"N": "6"}, "", 6),
        (BY_CPUS, {}, "", "1+"),
        (BY_CPUS, {}, "node_cpus: 4", 9),
    ],
)
def test_gunicorn(opened, text, env, config, expected):
    assert opened({**GUNICORN, "gunicorn.conf.py": text}, env, ["gunicorn", "app:app"], config) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("workers ENV.fetch('N') { 2 }", 2),
        ("n = Integer(ENV['N'] || 3)\nworkers n if n > 1", 3),
        ("if ENV['RAILS_ENV'] == 'production'\n  workers 4\nelse\n  workers 1\nend", 4),
    ],
)
def test_puma(opened, text, expected):
    assert opened({**RAILS, "config/puma.rb": text}, {"RAILS_ENV": "production"}, ["puma"]) == expected


def test_pm2(opened):
    files = {**PM2, "ecosystem.config.js": "module.exports = { apps: [{ instances: process.env.N || 5 }] }"}
    assert opened(files, command=["pm2-runtime", "ecosystem.config.js"]) == 5
