"""Containers that run a tool, a probe or an exporter rather than the application."""

import pytest
from support.layouts import APPLICATION

CALL = ["sh", "-c", "curl -XPOST http://shop/nightly"]


def test_a_container_that_only_runs_utilities_does_not_open_the_pools_of_the_source(scan):
    assert scan(files=APPLICATION, url=None).pool == (8, 8)
    assert not scan(url=None, args=CALL).connections


def test_it_is_believed_when_it_is_handed_a_database(scan):
    assert scan(files=APPLICATION, args=CALL, beside=[{"name": "front", "image": "nginx"}]).connections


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


@pytest.mark.parametrize(("host", "is_client"), [("**None**", False), ("<host>", False), ("orders.internal", True)])
def test_a_placeholder_in_an_image_names_no_database(scan, host, is_client):
    files = {"shop/Dockerfile": f'FROM debian\nENV POSTGRES_HOST="{host}" POSTGRES_PORT=5432'}
    assert bool(scan(files=files, url=None).connections) == is_client
