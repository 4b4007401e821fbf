"""Settings that run more instances than the written maximum."""

import pytest
from support import ends, named, rules
from support.manifests import deployment, pod, resource, scan_objects


def peak(scanned):
    return ends(named(scanned, "workload", "api")["peak_instances"])


def test_the_largest_experiment_of_a_rollout_adds_its_pods(tmp_path):
    steps = [{"experiment": {"templates": sets}} for sets in ([{"replicas": 3}, {}], [{"replicas": 2}])]
    strategy = {"canary": {"maxSurge": 2, "steps": steps}}
    rollout = deployment("api", 6, kind="Rollout", api="argoproj.io/v1alpha1", strategy=strategy)
    assert peak(scan_objects(tmp_path, rollout)) == (12, 12)


@pytest.mark.parametrize(
    ("schedule", "policy", "expected"),
    [("*/10 * * * *", "Allow", (2, 6)), ("@daily", "Allow", (2, 2)), ("* * * * *", "Replace", (2, 2))],
)
def test_a_deadline_bounds_the_runs_of_a_cron_job(tmp_path, schedule, policy, expected):
    job = {"spec": {"activeDeadlineSeconds": 3600, "template": pod()}}
    spec = {"schedule": schedule, "concurrencyPolicy": policy, "jobTemplate": job}
    assert peak(scan_objects(tmp_path, resource("CronJob", "api", "batch/v1", spec=spec))) == expected


@pytest.mark.parametrize(("fraction", "expected"), [("0.25", (6, 30)), ("1", (6, 6)), ("0", (6, None))])
def test_kedas_custom_strategy_passes_the_maximum(tmp_path, fraction, expected):
    strategy = {"strategy": "custom", "customScalingRunningJobPercentage": fraction}
    spec = {"maxReplicaCount": 6, "scalingStrategy": strategy, "jobTargetRef": {"template": pod()}}
    assert peak(scan_objects(tmp_path, resource("ScaledJob", "api", "keda.sh/v1alpha1", spec=spec))) == expected


@pytest.mark.parametrize(("pool", "is_refused"), [(100, False), (101, True)])
def test_cloud_runs_own_connection_refuses_a_larger_pool(scan, pool, is_refused):
    scanned = scan(f"""
        resource "google_cloud_run_v2_service" "api" {{
          template {{
            scaling {{ max_instance_count = 1 }}
            volumes {{
              cloud_sql_instance {{ instances = ["shop:europe-west1:orders"] }}
            }}
            containers {{
              env {{
                name  = "DB_POOL"
                value = {pool}
              }}
            }}
          }}
        }}
    """)
    assert ("instance-limit" in rules(scanned.result), scanned.status == "over") == (is_refused, is_refused)


SERVICE = """
resource "aws_ecs_task_definition" "NAME" {
  family                = "NAME"
  container_definitions = jsonencode([{ name = "app", environment = [{ name = "DB_HOST", value = "db" }] }])
}
"""
API = f"""{SERVICE.replace("NAME", "api")}
resource "aws_ecs_service" "api" {{
  name            = "api"
  task_definition = aws_ecs_task_definition.api.arn
  desired_count   = 3
  lifecycle {{ ignore_changes = [desired_count] }}
}}
"""


def test_an_ignored_count_is_a_lower_bound_until_a_scaler_is_in_sight(scan):
    target = 'resource "aws_appautoscaling_target" "api" {\nresource_id = "service/main/api"\nmax_capacity = 9\n}\n'
    assert [scan(API + more).instances("api") for more in ("", target)] == [(3, None), (9, 9)]


@pytest.mark.parametrize("count", ["desired_count = 0", ""])
def test_an_ignored_count_of_zero_is_only_where_it_starts(scan, count):
    scanned = scan(API.replace("desired_count   = 3", count), "--max-connections", "100")
    assert (scanned.instances("api"), scanned.status) == ((0, None), "incomplete")


@pytest.mark.parametrize(("ignored", "count"), [("max_capacity", (9, None)), ("tags", (9, 9))])
def test_an_ignored_maximum_of_a_scaling_target_is_a_lower_bound(scan, ignored, count):
    settings = f'resource_id = "service/main/api"\nmax_capacity = 9\nlifecycle {{ ignore_changes = [{ignored}] }}'
    assert scan(f'{API}resource "aws_appautoscaling_target" "api" {{\n{settings}\n}}\n').instances("api") == count


@pytest.mark.parametrize(
    ("type", "size", "ignored", "count"),
    [
        ("aws_lambda_function", "reserved_concurrent_executions = 7", "reserved_concurrent_executions", (7, None)),
        ("aws_lambda_function", "reserved_concurrent_executions = 7", "image_uri", (7, 7)),
        ("aws_autoscaling_group", "max_size = 7", "min_size, max_size", (7, None)),
        ("aws_autoscaling_group", "max_size = 7", "desired_capacity", (7, 7)),
        ("azurerm_container_app", "template { max_replicas = 7 }", "template[0].max_replicas", (7, None)),
        ("kubernetes_deployment", "spec { replicas = 7 }", "spec[0].replicas", (7, None)),
        ("kubernetes_deployment", "spec { replicas = 7 }", "spec[0]", (7, None)),
        ("kubernetes_deployment", "spec { replicas = 7 }", "spec[0].template[0].spec", (7, 7)),
    ],
)
def test_any_count_under_ignore_changes_is_a_lower_bound(scan, type, size, ignored, count):
    text = f'resource "{type}" "api" {{\n{size}\nlifecycle {{ ignore_changes = [{ignored}] }}\n}}\n'
    assert scan(text).instances("api") == count


def test_a_task_that_nothing_refers_to_runs_once(scan):
    task = SERVICE.replace("NAME", "backfill")
    machine = 'resource "aws_sfn_state_machine" "m" { definition = aws_ecs_task_definition.backfill.arn }\n'
    found = [scan(text).instances("backfill") for text in (API + task, API + task + machine, task)]
    assert found == [(1, 1), (1, None), (1, None)]
