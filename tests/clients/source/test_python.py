import pytest

ENGINE = "import os\nfrom sqlalchemy import create_engine, NullPool\n"


@pytest.mark.parametrize(
    ("code", "env", "expected"),
    [
        ("create_engine(url)", {}, 15),
        ("create_engine(url, pool_size=4)", {}, 14),
        ("create_engine(url, pool_size=4, max_overflow=0)", {}, 4),
        ("create_engine(url, pool_size=0)", {}, "unlimited"),
        ("create_engine(url, max_overflow=-1)", {}, "unlimited"),
        ("create_engine(url, poolclass=NullPool)", {}, "unlimited"),
        ("create_engine(url, **options)", {}, "1+"),
        ("create_engine(url, pool_size=4, **options)", {}, "4+"),
        ("o = dict(pool_size=2)\no.update(max_overflow=1)\ncreate_engine(url, **o)", {}, 3),
        ("o = {}\nif big():\n  o['pool_size'] = 20\ncreate_engine(url, **o)", {}, "15..30"),
        ("create_engine(url, pool_size=int(os.getenv('N', '3')))", {}, 13),
        ("create_engine(url, pool_size=int(os.environ.get('N') or 3) * 2)", {"N": "4"}, 18),
        ("create_engine(url, pool_size=int(os.environ['N']))", {"N": None}, "11+"),
        ("try:\n  n = int(os.environ['N'])\nexcept KeyError:\n  n = 2\ncreate_engine(url, pool_size=n)", {}, 12),
        (
            "try:\n  n = int(os.environ['N'])\nexcept KeyError:\n  n = 2\ncreate_engine(url, pool_size=n)",
            {"N": "7"},
            17,
        ),
        ("N = 2\ndef grow():\n  global N\n  N = 9\ndef f():\n  return create_engine(url, pool_size=N)", {}, "11+"),
        ("def f(n=3):\n  return create_engine(url, pool_size=n)", {}, "11+"),
        ("@lru_cache\ndef f():\n  return create_engine(url)\nf()\nf()", {}, 15),
        ("class Db:\n  def __init__(self, uri):\n    self.engine = create_engine(uri)", {}, 15),
        ("create_engine(url)\ncreate_engine('sqlite://')", {}, 15),
        ("class C(BaseModel):\n  n: int = 3\ncreate_engine(url, pool_size=C(**load()).n)", {}, "11+"),
        ("class M:\n  N = 3\nclass C(M, BaseSettings):\n  pass\ncreate_engine(url, pool_size=C().N)", {"N": "8"}, 18),
        ("o = {}\ntry:\n  o['pool_size'] = int(os.environ['N'])\nexcept E:\n  pass\ncreate_engine(url, **o)", {}, 15),
        ("engines = [create_engine(u) for u in urls]", {}, "15+"),
        ("for attempt in range(5):\n  e = create_engine(url)\n  if ok(e):\n    break", {}, 15),
        ("import sqlalchemy.ext.asyncio as a\na.create_async_engine(url, pool_size=1)", {}, 11),
    ],
)
def test_sqlalchemy(opened, code, env, expected):
    assert opened({"requirements.txt": "SQLAlchemy==2.0", "db.py": ENGINE + code}, env) == expected


@pytest.mark.parametrize(("env", "expected"), [({}, 8), ({"APP_SLOTS": "20"}, 22), ({"APP_SLOTS": None}, "3+")])
def test_pydantic_settings_are_variables_with_fallbacks(opened, env, expected):
    files = {
        "pyproject.toml": '[project]\ndependencies = ["sqlmodel"]',
        "shop/__init__.py": "",
        "shop/config.py": """
            from pydantic import Field
            from pydantic_settings import BaseSettings, SettingsConfigDict
            class Settings(BaseSettings):
                model_config = SettingsConfigDict(env_prefix="app_")
                slots: int = 6
                spare: int = Field(default=2)
            settings = Settings()
        """,
        "shop/db.py": """
            from sqlmodel import create_engine
            from shop.config import settings
            engine = create_engine(settings.url, pool_size=settings.slots, max_overflow=settings.spare)
        """,
    }
    assert opened(files, env) == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", 15),
        ("class Config:\n  SQLALCHEMY_ENGINE_OPTIONS = {'pool_size': 20}", 30),
        ("class Config:\n  pass\nclass Testing(Config):\n  SQLALCHEMY_ENGINE_OPTIONS = {'pool_size': 1}", 15),
        ("def create(app):\n  app.config['SQLALCHEMY_ENGINE_OPTIONS'] = {'max_overflow': 0}", 5),
        ("SQLALCHEMY_ENGINE_OPTIONS = load()", "1+"),
        ("SQLALCHEMY_BINDS = {'audit': url}", "15+"),
    ],
)
def test_flask(opened, config, expected):
    code = "from flask_sqlalchemy import SQLAlchemy\ndb = SQLAlchemy()"
    assert opened({"requirements.txt": "Flask_SQLAlchemy", "db.py": code, "config.py": config}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import asyncpg\nasync def start():\n  app.pool = await asyncpg.create_pool(dsn)", 10),
        ("import asyncpg\nasync def f():\n  async with asyncpg.create_pool(max_size=30) as p:\n    pass", 30),
        ("from psycopg_pool import ConnectionPool\nConnectionPool(url)", 4),
        ("from psycopg_pool import ConnectionPool\nConnectionPool(url, min_size=9)", 9),
        ("from psycopg_pool import AsyncConnectionPool\nAsyncConnectionPool(url, min_size=2, max_size=6)", 6),
        ("from psycopg2 import pool\npool.ThreadedConnectionPool(1, 12, url)", 12),
    ],
)
def test_driver_pools(opened, code, expected):
    assert opened({"requirements.txt": "asyncpg\npsycopg[pool]", "db.py": code}) == expected


POSTGRES = "'ENGINE': 'django.db.backends.postgresql'"
THREADED = ["gunicorn", "--threads", "6", "site.wsgi"]


@pytest.mark.parametrize(
    ("production", "command", "expected"),
    [
        ("", THREADED, 6),
        ("", ["daphne", "site.asgi:application"], "1+"),
        (f"DATABASES['reports'] = {{{POSTGRES}}}", THREADED, 12),
        ("", ["waitress-serve", "--threads=16", "site.wsgi:application"], 16),
        ("DATABASES['cache'] = {'ENGINE': 'django.db.backends.sqlite3'}", THREADED, 6),
        ("DATABASES['default']['OPTIONS'] = {'pool': True}", THREADED, 4),
        ("DATABASES['default']['OPTIONS'] = {'pool': {'min_size': 2, 'max_size': 9}}", THREADED, 9),
        ("import dj_database_url\nDATABASES = {'default': dj_database_url.config()}", THREADED, 6),
        ("import environ\nenv = environ.Env()\nDATABASES = {'default': env.db('DATABASE_URL')}", THREADED, 6),
        ("DATABASES = load()", THREADED, "1+"),
    ],
)
def test_django(opened, production, command, expected):
    files = {
        "requirements/base.txt": "Django>=5.1\npsycopg",
        "site/wsgi.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings.base')",
        "site/settings/base.py": f"DATABASES = {{'default': {{{POSTGRES}}}}}",
        "site/settings/live.py": f"from .base import *\n{production}",
    }
    assert opened(files, {"DJANGO_SETTINGS_MODULE": "site.settings.live"}, command) == expected
