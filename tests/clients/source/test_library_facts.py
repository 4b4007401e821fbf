"""Corners of libraries' settings, as their own source has them."""

import pytest


@pytest.mark.parametrize("library", ["aiomysql", "aiopg"])
def test_a_maxsize_of_zero_lifts_the_limit(opened, library):
    assert opened({"a.py": f"import {library}\n{library}.create_pool(host=h, maxsize=0)"}, {}) == "unlimited"


def test_slick_prefers_hikaris_own_key(opened):
    files = {
        "build.sbt": 'libraryDependencies += "x" %% "slick" % "3.5"',
        "src/main/resources/application.conf": "db { url = ${DATABASE_URL}, maxConnections = 5, maximumPoolSize = 40 }",
    }
    assert opened(files, {}) == 40


def test_peewee_pools_psycopg_3(opened):
    code = "from playhouse.postgres_ext import PooledPsycopg3Database\nPooledPsycopg3Database('a', max_connections=32)"
    assert opened({"a.py": code}, {}) == 32
