import pytest
from support import run, write

CONTAINER = """
containers {
  env {
    name  = "DB_HOST"
    value = "10.0.0.3"
  }
}
"""
TEN = "scaling { max_instance_count = 10 }"


def traffic(*targets):
    return "\n".join(f"traffic {{\n{target}\n}}" for target in targets)


@pytest.mark.parametrize(
    ("revision", "service", "instances"),
    [
        ("", "", 100),
        ("scaling { max_instance_count = 0 }", "", 100),
        (TEN, "", 10),
        (TEN, "scaling { max_instance_count = 4 }", 4),
        ("", "scaling { max_instance_count = 300 }", 300),
        (TEN, 'scaling {\nscaling_mode = "MANUAL"\nmanual_instance_count = 25\n}', 25),
        (TEN, traffic("percent = 100"), 10),
        (TEN, traffic("percent = 90", 'percent = 10\nrevision = "old"'), 20),
        (TEN, "scaling { max_instance_count = 4 }\n" + traffic("percent = 100", 'tag = "a"\nrevision = "old"'), 14),
        (TEN, 'multi_region_settings { regions = ["europe-west1", "us-east1"] }', 20),
    ],
)
def test_service(scan, revision, service, instances):
    scanned = scan(
        f'resource "google_cloud_run_v2_service" "api" {{\n{service}\ntemplate {{\n{revision}{CONTAINER}}}\n}}'
    )
    assert (scanned.instances("api"), scanned.peak_instances("api")) == ((instances,) * 2, (2 * instances,) * 2)


@pytest.mark.parametrize(
    ("settings", "tasks"),
    [("", 1), ("task_count = 9", 9), ("task_count = 9\nparallelism = 0", 9), ("task_count = 9\nparallelism = 2", 2)],
)
def test_job(scan, settings, tasks):
    text = f'resource "google_cloud_run_v2_job" "sync" {{\ntemplate {{\n{settings}\ntemplate {{{CONTAINER}}}\n}}\n}}'
    assert scan(text).peak_instances("sync") == (tasks, tasks)


@pytest.mark.parametrize(
    ("type", "body", "instances"),
    [
        ("google_cloudfunctions_function", "", (3000, 3000)),
        ("google_cloudfunctions_function", "max_instances = 7", (7, 7)),
        ("google_cloudfunctions2_function", "", (100, 100)),
        ("google_cloudfunctions2_function", "service_config { max_instance_count = 7 }", (7, 7)),
        ("google_cloud_run_v2_worker_pool", "scaling { manual_instance_count = 3 }", (3, 3)),
        ("google_cloud_run_v2_worker_pool", "", (1, None)),
        ("azurerm_container_app", "", (10, 10)),
        ("azurerm_container_app", "template { max_replicas = 4 }", (4, 4)),
        ("aws_apprunner_service", "", (1, None)),
        (
            "aws_apprunner_service",
            "auto_scaling_configuration_arn = aws_apprunner_auto_scaling_configuration_version.small.arn",
            (25, 25),
        ),
        ("aws_ecs_express_gateway_service", "scaling_target { max_task_count = 6 }", (6, 6)),
    ],
)
def test_other_platforms(scan, type, body, instances):
    configuration = 'resource "aws_apprunner_auto_scaling_configuration_version" "small" {}'
    assert scan(f'resource "{type}" "hook" {{\n{body}\n}}\n{configuration}').instances("hook") == instances


def test_an_attachment_links_and_caps_each_instance(scan):
    scanned = scan("""
        resource "google_sql_database_instance" "orders" { name = "orders" }
        resource "google_sql_database_instance" "ledger" { name = "ledger" }
        resource "google_cloud_run_service" "api" {
          template {
            metadata {
              annotations = {
                "autoscaling.knative.dev/maxScale"      = "2"
                "run.googleapis.com/cloudsql-instances" = google_sql_database_instance.ledger.connection_name
              }
            }
            spec {
              containers {
                env {
                  name  = "DB_POOL_MAX"
                  value = "250"
                }
              }
            }
          }
        }
    """)
    assert (scanned.target("api"), scanned.database("ledger")["steady"]["high"]) == ("ledger", 200)


def test_the_built_in_connections_limit_is_no_remedy(tmp_path):
    volume = 'volumes {\ncloud_sql_instance { instances = ["p:r:db"] }\n}\ncontainers { image = "app" }'
    write(tmp_path, {"main.tf": f'resource "google_cloud_run_v2_service" "a" {{\ntemplate {{\n{volume}\n}}\n}}'})
    shown = run(tmp_path, "scan", "--max-connections", "100").output
    assert "OVER" in shown
    assert "set connections for each instance" not in shown
