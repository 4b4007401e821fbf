"""Programs that start behind another, or beside one."""

import pytest

POOL = {"DB_POOL": "2"}
IMAGE = {"shop/Dockerfile": "FROM python\nCOPY . ."}


@pytest.mark.parametrize(
    "line",
    [
        "gosu app ./start.sh",
        "tini -g -- ./start.sh",
        "timeout 600 bin/start",
        "newrelic-admin run-program /app/start.sh",
        "wait-for db:5432 -- npm start",
    ],
)
def test_a_start_script_behind_any_wrapper(scan, line):
    script = "#!/bin/sh\nexec gunicorn -w 8 shop:app"
    files = {
        "shop/start.sh": script,
        "shop/bin/start": script,
        "shop/package.json": '{"scripts": {"start": "./start.sh"}}',
    }
    assert scan(POOL, IMAGE | files, command=line.split()).opens == (16, 16)


def test_a_script_that_is_an_applications_argument_is_not_started(scan):
    files = IMAGE | {"shop/start.sh": "gunicorn -w 8 shop:app"}
    assert scan(POOL, files, command=["python", "lint.py", "start.sh"]).opens == (2, 2)


def test_a_larger_pool_for_a_program_in_the_background(scan):
    assert scan(POOL, command=["sh", "-c", "DB_POOL=50 node jobs.js & node web.js"]).pool == (2, 50)
    assert scan(POOL, command=["sh", "-c", "DB_POOL=50 node setup.js && node web.js"]).pool == (2, 2)


def test_the_variables_that_supervisord_sets(scan):
    conf = '[program:web]\ncommand=gunicorn shop:app\nenvironment=DB_POOL="30", WEB_CONCURRENCY=4'
    assert scan(POOL, IMAGE | {"shop/supervisord.conf": conf}, command=["supervisord"]).opens == (120, 120)
