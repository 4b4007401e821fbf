"""Runners that are sized by a file, an image or a second count. With a pool of 1, a pod opens its process count."""

import pytest

ONE = {"DB_POOL": "1"}
LARAVEL = {"composer.json": '{"require": {"laravel/framework": "^12"}}'}
DJANGO = {
    "requirements.txt": "django",
    "shop/settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}\n",
}
HORIZON = """<?php
use Illuminate\\Support\\Str;
return [
    'prefix' => Str::slug(env('APP_NAME')) . ':',
    'defaults' => ['mail' => ['maxProcesses' => 2], 'video' => ['maxProcesses' => 1]],
    'environments' => [
        'production' => ['video' => ['maxProcesses' => (int) env('VIDEO', 7)], 'sms' => ['processes' => 3]],
        '*' => ['video' => []],
    ],
];
"""


def built(command, base="x", more=""):
    return {"Dockerfile": f"FROM {base}\n{more}\n" + (f"CMD {command}\n" if command else "")}


@pytest.mark.parametrize(
    ("files", "env", "opens"),
    [
        (built("php artisan horizon") | {"config/horizon.php": HORIZON}, {}, (12, 12)),
        (built("php artisan horizon") | {"config/horizon.php": HORIZON}, {"VIDEO": "20"}, (25, 25)),
        (built("php artisan horizon") | {"config/horizon.php": HORIZON}, {"APP_ENV": "qa"}, (3, 3)),
        (built("php artisan horizon"), {}, (1, None)),
        (built("php artisan octane:start --server=swoole --workers=3 --task-workers=0"), {}, (3, 3)),
        (built("php artisan octane:start --server=swoole --workers=3"), {}, (4, None)),
        (built("php artisan octane:start --server=roadrunner --workers=3 --task-workers=5"), {}, (3, 3)),
        (built("php artisan queue:work"), {"WEB_CONCURRENCY": "9"}, (1, 1)),
        (built("", "php:8.3-apache"), {}, (150, 150)),
        (built("", "php:8.3-apache") | {"ops/mpm.conf": "# MaxRequestWorkers 9\n MaxRequestWorkers 24"}, {}, (24, 24)),
        (built("", "php:8.3-apache") | {"ops/mpm.conf": "MaxRequestWorkers 900"}, {}, (256, 256)),
        (built("", "php:8.3-apache") | {"ops/mpm.conf": "MaxRequestWorkers ${N}"}, {"N": "11"}, (11, 11)),
        (built("", "php:8-fpm", "RUN sed -i 's/pm.max_children = 5/pm.max_children = 40/' www.conf"), {}, (40, 40)),
        (built("", "dunglas/frankenphp:1"), {}, (2, None)),
        (built("", "dunglas/frankenphp:1"), {"FRANKENPHP_CONFIG": "num_threads 12"}, (12, 12)),
        (built("frankenphp run") | {"Caddyfile": "num_threads 4\nmax_threads {$MOST:30}"}, {}, (30, 30)),
        (built("frankenphp run") | {"Caddyfile": "num_threads 4\nmax_threads auto"}, {}, (1, None)),
    ],
)
def test_php(scan, files, env, opens):
    assert scan(env, LARAVEL | files).opens == opens


@pytest.mark.parametrize(
    ("files", "opens"),
    [
        (built("granian --interface wsgi --workers 3 --blocking-threads 7 shop.wsgi"), (21, 21)),
        (built("granian --interface wsgi --workers 2 shop.wsgi"), (512, 512)),
        (built("granian --interface wsgi --workers 2 --backpressure 10 shop.wsgi"), (10, 10)),
        (built("uwsgi --processes 2 --gevent 40"), (80, 80)),
        (built("uwsgi -y u.yml") | {"u.yml": "uwsgi: {workers: 3, threads: 2}"}, (6, 6)),
        (built("uwsgi u.json") | {"u.json": '{"uwsgi": {"processes": 5}}'}, (5, 5)),
        (built("uwsgi -x u.xml") | {"u.xml": "<uwsgi>\n<master/><processes> 7 </processes></uwsgi>"}, (7, 7)),
        (built("uwsgi -x u.xml") | {"u.xml": "<uwsgi><processes>7</uwsgi>"}, (1, None)),
        (built("python manage.py qcluster") | {"ops/settings.py": "Q_CLUSTER = {'workers': 6}"}, (6, 9)),
        (built("python manage.py qcluster"), (1, None)),
        (built("python manage.py rqworker-pool high --num-workers 5"), (5, 5)),
        (built("python manage.py run_huey -w 6"), (6, 6)),
        (built("python manage.py reindex --workers 6"), (1, 6)),
    ],
)
def test_django(scan, files, opens):
    assert scan(files=DJANGO | files).opens == opens


def test_a_custom_command_does_not_heed_the_web_servers_count(scan):
    assert scan({"WEB_CONCURRENCY": "9"}, DJANGO | built("python manage.py send_digest")).opens == (1, 1)


@pytest.mark.parametrize(
    "start", ["concurrently -n a,b --kill-others npm:serve:*", "run-p serve:web serve:jobs", "npm-run-all -p serve:*"]
)
def test_programs_side_by_side_add_up(scan, start):
    scripts = f'"start": "{start}", "serve:web": "pm2-runtime a.js -i 3", "serve:jobs": "pm2-runtime b.js -i 2"'
    assert scan(ONE, built("npm start") | {"package.json": f'{{"scripts": {{{scripts}}}}}'}).opens == (5, 5)


@pytest.mark.parametrize(
    ("tag", "executor", "opens"),
    [("2.9.1", "LocalExecutor", (47, 79)), ("2.9.1", "CeleryExecutor", (15, 15)), ("3.0.2", "LocalExecutor", (15, 15))],
)
def test_airflows_tasks(scan, tag, executor, opens):
    env = {"AIRFLOW__CORE__EXECUTOR": executor, "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": "postgresql://orders.internal/a"}
    assert scan(env, url=None, image=f"apache/airflow:{tag}", args=["scheduler"]).opens == opens


@pytest.mark.parametrize(("env", "services"), [({}, 4), ({"SERVICES": "history"}, 1), ({"SERVICES": "a:b"}, 2)])
def test_temporals_services(scan, env, services):
    found = scan({"POSTGRES_SEEDS": "orders.internal", **env}, url=None, image="temporalio/server:1.28")
    assert found.opens == (30 * services, 30 * services)
