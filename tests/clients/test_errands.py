import json

APPLICATION = {
    "Dockerfile": "FROM node\nCMD node db.js",
    "package.json": '{"dependencies": {"pg": "8"}}',
    "db.js": "const {Pool} = require('pg')\nmodule.exports = new Pool({max: 8})",
}
CALL = ["sh", "-c", "curl -XPOST http://shop/nightly"]


def test_a_container_that_only_runs_utilities_does_not_open_the_pools_of_the_source(scan):
    assert scan(files=APPLICATION, url=None).pool == (8, 8)
    assert not scan(url=None, args=CALL).connections


def test_it_is_believed_when_it_is_handed_a_database(scan):
    assert scan(files=APPLICATION, args=CALL, beside=[{"name": "front", "image": "nginx"}]).connections


def test_the_default_of_mastodons_streaming_server(scan):
    assert scan(image="ghcr.io/mastodon/mastodon-streaming:v4", command=["node", "./streaming"]).pool == (10, 10)


def test_an_image_named_like_the_root_project_is_built_from_it(scan):
    files = APPLICATION | {"package.json": '{"name": "@acme/shop", "dependencies": {"pg": "8"}}'}
    assert scan(files=files, beside=[{"name": "scanner", "image": "vendor/scanner"}]).opens == (8, 8)


def test_an_init_container_is_no_second_application(scan):
    assert scan(files=APPLICATION, init=[{"name": "secrets", "image": "acme/fetch-secrets"}]).opens == (8, 8)


def test_an_exporter_that_shares_a_rails_image_is_no_client(scan):
    files = {
        "Dockerfile": "FROM ruby\nENV RAILS_ENV=production\nCMD puma",
        "Gemfile": "gem 'rails'\ngem 'pg'",
        "config/database.yml": "production: {adapter: postgresql, pool: 7}",
    }
    assert scan(files=files, beside=[{"name": "metrics", "command": ["prometheus_exporter"]}]).opens == (7, 7)


def test_a_job_with_an_entrypoint_of_its_own_is_no_server(scan):
    job = """{apiVersion: batch/v1, kind: Job, metadata: {name: refresh}, spec: {template: {spec: {containers: [
      {name: refresh, image: "postgres:16", command: [/bin/entrypoint.sh], env: [{name: PGHOST, value: orders}]}]}}}}"""
    (environment,) = scan(files={"k8s/refresh.yaml": job}).report["environments"]
    assert [database["name"] for database in environment["databases"]] == ["orders"]


def test_a_pod_that_waits_for_a_database_uses_it(scan):
    probe = {"name": "wait", "image": "postgres:16", "command": ["sh", "-c", "until pg_isready; do sleep 1; done"]}
    found = scan(url=None, init=[probe | {"env": {"PGHOST": "orders.internal"}}])
    assert found.opens == (1, None)
    assert scan(url=None, init=[probe], files=APPLICATION).opens == (8, 8)


def mounting(scan, text):
    settings = {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "conf"}, "data": {"app.yaml": text}}
    return scan(
        url=None,
        files={"k8s/conf.json": json.dumps(settings)},
        volumes=[{"name": "conf", "configMap": {"name": "conf"}}],
        volumeMounts=[{"name": "conf", "mountPath": "/etc/shop"}],
    )


def test_a_mounted_config_file_that_names_a_database(scan):
    assert mounting(scan, "db:\n  host: orders.internal\n").pool == (1, None)
    assert mounting(scan, "database:\n  host: orders.internal\n  maxOpenConns: 12\n").pool == (12, 12)
    assert not mounting(
        scan, "sources:\n- database: {host: orders.internal}\nredis: {host: cache, db: 2}\n"
    ).connections


def test_an_image_built_on_a_migration_runner(scan):
    files = APPLICATION | {"schema/Dockerfile": "FROM flyway/flyway:11"}
    runner = {"name": "migrate", "image": "acme/schema", "env": {"FLYWAY_URL": "jdbc:postgresql://orders.internal/a"}}
    assert scan(files=files, init=[runner]).opens == (8, 8)


def test_the_root_dockerfile_builds_the_image_that_is_passed_in(scan):
    assert scan(files=APPLICATION, image="${IMAGE}", beside=[{"name": "other", "image": "acme/other"}]).opens == (8, 8)
