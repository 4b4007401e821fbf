"""Every pool here is 1, so what a pod opens is its process count."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ONE = {"DB_POOL": "1"}
UNKNOWN = (1, None)
SHELL_PIECES = [
    "if",
    "then",
    "elif",
    "fi",
    "case",
    "in",
    "esac",
    "$1",
    "${A:-",
    "$((",
    "1/0",
    "))",
    "$@",
    "A=$A$A",
    "set",
    "--",
    "sh",
    "-c",
    "exec",
    "gunicorn",
    "-w",
    "puma",
    "npm",
]


@pytest.mark.parametrize(
    ("line", "env", "processes"),
    [
        ("gunicorn -w3 shop:app", {"GUNICORN_CMD_ARGS": "-w 5", "WEB_CONCURRENCY": "7"}, 3),
        ("gunicorn --workers 3 shop:app", {"GUNICORN_CMD_ARGS": "-w 5"}, 3),
        ("env GUNICORN_CMD_ARGS='-w 5' gunicorn shop:app", {}, 5),
        ("gosu app env WEB_CONCURRENCY=4 gunicorn shop:app", {}, 4),
        ("nice -n 5 env -u DEBUG WEB_CONCURRENCY=4 gunicorn shop:app", {}, 4),
        ("tini -g -- env WEB_CONCURRENCY=4 gunicorn shop:app", {}, 4),
        ("gunicorn shop:app -- WEB_CONCURRENCY=1", {"WEB_CONCURRENCY": "4"}, 4),
        ("gunicorn --env WEB_CONCURRENCY=1 shop:app", {"WEB_CONCURRENCY": "4"}, 4),
        ("gunicorn shop:app", {"GUNICORN_CMD_ARGS": "--workers=5", "WEB_CONCURRENCY": "7"}, 5),
        ('cd /srv && exec ddtrace-run python -m uvicorn --workers "${N:-6}" shop:app', {}, 6),
        ("uvicorn --workers $N shop:app", {"N": "4"}, 4),
        ("gunicorn $FLAGS shop:app", {"FLAGS": "-b :80 -w 9"}, 9),
        ("hypercorn -w 8 shop:app", {}, 8),
        ("granian shop:app", {"GRANIAN_WORKERS": "8"}, 8),
        ("dramatiq shop --processes 8", {}, 8),
        ("rq worker-pool -n 8", {}, 8),
        ("taskiq worker shop:broker", {}, 2),
        ("passenger start --max-pool-size 8", {}, 8),
        ("bundle exec rake resque:workers", {"COUNT": "8"}, 8),
        ("bin/delayed_job -n 8 run", {}, 8),
        ("php artisan octane:start --workers=8", {}, 8),
        ("uwsgi --http :80", {"UWSGI_PROCESSES": "4"}, 4),
        ("bundle exec puma", {"WEB_CONCURRENCY": "0"}, 1),
        ("bundle exec rails server", {"WEB_CONCURRENCY": "3"}, 3),
        ("bundle exec sidekiq -c 20", {"WEB_CONCURRENCY": "3"}, 1),
        ("bundle exec rake db:migrate", {"WEB_CONCURRENCY": "3"}, 1),
        ("celery -A shop worker --autoscale=2,8", {}, 8),
        ("celery -A shop worker -P gevent -c 200", {}, 1),
        ("celery -A shop beat", {"CELERY_WORKER_CONCURRENCY": "8"}, 1),
        ("celery -A shop worker -c 2 & gunicorn -w 3 shop:app", {}, 5),
        ("pm2-runtime start main.js -i 4", {}, 4),
        ("php-fpm", {"PHP_FPM_PM_MAX_CHILDREN": "30"}, 30),
        ("node cluster.js", {"WEB_CONCURRENCY": "3"}, 3),
    ],
)
def test_a_command_line(scan, line, env, processes):
    assert scan(ONE | env, command=["/bin/sh", "-ec", line]).opens == (processes, processes)


@pytest.mark.parametrize(
    ("line", "processes"),
    [
        ("python serve.py --workers 8", (1, 8)),
        ("./server --workers 8", (1, 1)),
        ("node jobs.js & node server.js", (1, 2)),
        ("nginx & python jobs.py & gunicorn -w 3 shop:app", (3, 4)),
    ],
)
def test_programs_that_are_no_known_runner(scan, line, processes):
    assert scan(ONE, command=["sh", "-c", line]).opens == processes


@pytest.mark.parametrize(
    ("line", "on_eight_cpus"),
    [("celery worker", 8), ("pm2-runtime main.js -i -1", 7), ("gunicorn -w $((2 * $(nproc) + 1)) a:b", 17)],
)
def test_a_count_that_follows_the_cpus(scan, line, on_eight_cpus):
    assert scan(ONE, command=["sh", "-c", line]).opens == UNKNOWN
    assert scan(ONE, command=["sh", "-c", line], config="node_cpus: 8").opens == (on_eight_cpus, on_eight_cpus)


def test_puma_sees_the_containers_limit(scan):
    found = scan(ONE | {"WEB_CONCURRENCY": "auto"}, command=["puma"], resources={"limits": {"cpu": "2500m"}})
    assert found.opens == (2, 2)


START = """
#!/bin/bash
: "${WORKERS:=4}"
case "$1" in
  web) exec gunicorn -w "$WORKERS" shop:app ;;
  jobs) if [ "$FAST" = yes ]; then N=12; else N=2; fi; exec celery worker -c $N ;;
  *) exec "$@" ;;
esac
"""
STAGES = """
FROM python:3 AS base
ENV A=1 \\
    # a remark
    WEB_CONCURRENCY=6
FROM base AS checks
CMD ["gunicorn", "-w", "99"]
FROM base
cmd gunicorn shop:app
"""
SCRIPTED = {"Dockerfile": 'FROM x\nENTRYPOINT ["/srv/start.sh"]\nCMD ["web"]', "ops/start.sh": START}


@pytest.mark.parametrize(
    ("files", "fields", "processes"),
    [
        ({"Dockerfile": STAGES}, {}, 6),
        ({"Dockerfile": b"\xef\xbb\xbf" + STAGES.replace("\n", "\r\n").encode()}, {}, 6),
        ({"Dockerfile": STAGES}, {"env": {"WEB_CONCURRENCY": "2"}}, 2),
        ({"Dockerfile": STAGES, "gunicorn.conf.py": "workers = 2 + 3"}, {}, 5),
        (SCRIPTED, {}, 4),
        (SCRIPTED, {"args": ["jobs"], "env": {"FAST": "yes"}}, 12),
        (SCRIPTED, {"args": ["jobs"]}, 2),
        (SCRIPTED, {"args": ["uvicorn", "--workers", "7"]}, 7),
        ({"Dockerfile": "FROM x", "Procfile": "web: puma -w 3\nworker: sidekiq"}, {}, 3),
        ({"Dockerfile": "FROM x\nCMD puma", "config/puma.rb": 'workers ENV.fetch("FORKS") { 4 }'}, {}, 4),
        ({"Dockerfile": "FROM x\nCMD unicorn -c config/u.rb", "config/u.rb": "worker_processes 6"}, {}, 6),
        ({"Dockerfile": "FROM x\nCMD uwsgi --ini /etc/u.ini", "ops/u.ini": "[uwsgi]\nworkers = 9\ncheaper = 2"}, {}, 9),
        ({"Dockerfile": "FROM php:8-fpm"}, {}, 5),
        ({"Dockerfile": "FROM php:8-fpm", "ops/www.conf": "[www]\npm.max_children = 40"}, {}, 40),
        (
            {
                "Dockerfile": "FROM node\nCMD npm start",
                "package.json": '{"scripts": {"start": "pm2-runtime ecosystem.config.js"}}',
                "ecosystem.config.js": "module.exports = {apps: [{script: 'a.js', instances: 3}]}",
            },
            {},
            3,
        ),
    ],
)
def test_what_the_source_starts(scan, files, fields, processes):
    fields = {**fields, "env": ONE | fields.get("env", {})}
    assert scan(files=files, **fields).opens == (processes, processes)


def test_runner_config_that_counts_cpus_is_unknown(scan):
    files = {"Dockerfile": STAGES, "gunicorn.conf.py": "import os\nworkers = os.cpu_count() * 2"}
    assert scan(ONE, files).opens[1] is None


def test_a_script_that_starts_itself_ends(scan):
    files = {"Dockerfile": "FROM x\nCMD ./again.sh", "again.sh": "./again.sh\n./again.sh\n"}
    assert scan(ONE, files).opens == (1, 1)


def test_a_wrapper_that_cannot_be_followed_hides_no_runner(scan):
    files = {"Dockerfile": "FROM x", "wait.sh": 'REST=("${@:3}")\npg_isready\nexec "${REST[@]}"\n'}
    assert scan(ONE, files, command=["./wait.sh", "db:5432", "--", "gunicorn", "-w", "4", "a:b"]).opens == (4, 4)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*SHELL_PIECES, *"\"'`(){}[]|&;\n\\#é="]), max_size=14))
def test_any_script_leaves_the_container_a_client(scan, pieces):
    script = " ".join(pieces)
    assert scan(ONE, {"Dockerfile": f"FROM x\nENV {script}\nCMD {script}"}).connections


def test_a_variable_that_doubles_on_each_line_ends_as_unknown(scan):
    script = "A=1\n" + "A=$A$A\nif x; then A=$A; fi\nset -- $@ $@ a\n" * 500 + "gunicorn -w $A a:b"
    assert scan(ONE, command=["sh", "-c", script]).opens == UNKNOWN


@pytest.mark.parametrize(
    ("files", "env", "processes"),
    [
        ({"Dockerfile": "FROM x\nCMD uwsgi u.ini", "u.ini": "[uwsgi]\nprocesses = %(%k * 2)"}, {}, (16, 16)),
        ({"Dockerfile": "FROM x\nCMD uwsgi u.ini", "u.ini": "[uwsgi]\nprocesses = $(N)"}, {"N": "3"}, (3, 3)),
        ({"Dockerfile": "FROM tiangolo/uvicorn-gunicorn:python3.11"}, {}, (8, 8)),
        ({"Dockerfile": "FROM tiangolo/uvicorn-gunicorn:python3.11"}, {"MAX_WORKERS": "3"}, (3, 3)),
        (
            {"Dockerfile": "FROM x\nCMD bin/jobs", "config/queue.yml": "production: {workers: [{processes: 2}, {}]}"},
            {},
            (3, 6),
        ),
        (
            {"Dockerfile": "FROM x\nCMD pm2-runtime p.json", "p.json": '{"apps": [{"instances": "max"}, {}]}'},
            {},
            (9, 9),
        ),
    ],
)
def test_runner_config_on_eight_cpus(scan, files, env, processes):
    assert scan(ONE | env, files, config="node_cpus: 8").opens == processes


@pytest.mark.parametrize(
    ("line", "opens"),
    [("gunicorn -w 3 --threads 4 shop.wsgi", (12, 12)), ("celery -A shop worker -P threads -c 9", (9, 9))],
)
def test_django_holds_one_connection_for_each_thread(scan, line, opens):
    settings = 'DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql"}}'
    files = {"Dockerfile": f"FROM x\nCMD {line}", "requirements.txt": "django", "shop/settings.py": settings}
    assert scan(files=files).opens == opens


def test_a_start_script_with_a_function_and_an_array(scan):
    script = 'serve() { exec gunicorn -w "$1" "${MORE[@]}" a:b; }\nMORE=(--bind :80)\nserve 3'
    assert scan(ONE, command=["bash", "-c", script]).opens == (3, 3)


@pytest.mark.parametrize(
    ("line", "opens"), [("gunicorn -c /etc/g.py shop:app", UNKNOWN), ("gunicorn shop:app", (1, 1))]
)
def test_a_named_config_file_that_cannot_be_read_may_set_the_count(scan, line, opens):
    assert scan(ONE, command=line.split()).opens == opens


def test_a_developers_dockerfile_says_nothing_of_production(scan):
    files = {"shop/Dockerfile": "FROM python\nCMD uvicorn shop:app --reload"}
    assert scan(ONE | {"GUNICORN_WORKERS": "4"}, files).opens == (4, 4)


def test_gunicorn_keeps_its_workers_when_it_reloads(scan):
    files = {"shop/Dockerfile": "FROM python\nCMD gunicorn -k uvicorn.workers.UvicornWorker --reload -w 8 shop:app"}
    assert scan(ONE, files).opens == (8, 8)


@pytest.mark.parametrize(("numprocs", "opens"), [("4", (1, 4)), ("32", UNKNOWN), ("%(ENV_N)s", UNKNOWN)])
def test_copies_under_supervisord_are_never_taken_for_one(scan, numprocs, opens):
    files = {
        "shop/Dockerfile": 'FROM python\nCMD ["supervisord"]',
        "shop/supervisord.conf": f"[program:a]\ncommand=/app/worker --queue all\nnumprocs={numprocs}",
    }
    assert scan(ONE, files).opens == opens


def test_the_programs_that_supervisord_starts(scan):
    programs = (
        "[program:a]\ncommand=gunicorn -w %(ENV_N)s shop:app\n[program:b]\ncommand=celery worker -c 2\nnumprocs=2"
    )
    files = {"shop/Dockerfile": 'FROM python\nCMD ["supervisord", "-c", "/etc/all.conf"]', "shop/all.conf": programs}
    assert scan(ONE | {"N": "3"}, files).opens == (7, 7)
