"""Render's Terraform provider."""

import pytest
from support import ends

DATABASE = """
resource "render_postgres" "db" {
  name          = "shop-db"
  plan          = "pro_8gb"
  read_replicas = [{ name = "shop-read" }]
}
"""
URL = "render_postgres.db.connection_info.internal_connection_string"


def service(*settings, url=URL, type="render_web_service"):
    return f"""
resource "{type}" "api" {{
  name     = "api"
  env_vars = {{ DATABASE_URL = {{ value = {url} }}, DB_POOL = {{ value = "4" }} }}
  {chr(10).join(settings)}
}}
"""


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        (["num_instances = 3"], (3, 3)),
        ([], (1, None)),
        (["autoscaling = { enabled = true, min = 2, max = 9 }"], (9, 9)),
        (["num_instances = 3", "autoscaling = { enabled = false, min = 2, max = 9 }"], (3, 3)),
        (['disk = { name = "data" }'], (1, 1)),
    ],
)
def test_instances(scan, settings, count):
    assert scan(DATABASE + service(*settings)).instances("api") == count


def test_a_plan_gives_the_ceiling_and_a_start_command_the_processes(scan):
    worker = service("num_instances = 1", 'start_command = "celery worker -c 3"', type="render_background_worker")
    database = scan(DATABASE + worker).database("shop-db")
    assert (ends(database["max_connections"]), ends(database["steady"])) == ((200, 200), (12, 12))


def test_a_linked_group_sets_what_the_service_does_not(scan):
    group = """
resource "render_env_group" "shared" {
  env_vars = { DB_POOL = { value = "50" }, WEB_CONCURRENCY = { value = "3" } }
}
resource "render_env_group_link" "shared" {
  env_group_id = render_env_group.shared.id
  service_ids  = [render_web_service.api.id]
}
"""
    scanned = scan(DATABASE + group + service("num_instances = 1", 'start_command = "gunicorn app"'))
    assert ends(scanned.database("shop-db")["steady"]) == (12, 12)


def test_a_private_services_slug_leads_to_its_pooler(scan):
    pooler = """
resource "render_private_service" "pool" {
  name           = "pool"
  runtime_source = { image = { image_url = "docker.io/edoburu/pgbouncer" } }
  env_vars       = { DB_HOST = { value = render_postgres.db.id } }
}
"""
    url = '"postgres://app@${render_private_service.pool.slug}/app"'
    assert scan(DATABASE + pooler + service(url=url)).target("api") == "pool"
