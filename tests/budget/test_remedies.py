import pytest
from support import ends, named, report, run, write
from support.manifests import autoscaler, container, deployment, pod, resource, stream

CEILING = ("--max-connections", "200")  # a budget of 149


def remedies(root, *objects, arguments=CEILING):
    scanned = report(write(root, {"all.yaml": stream(*objects)} if objects else {}), *arguments)
    return {remedy["summary"]: remedy for remedy in scanned["remedies"]}


def test_a_shared_literal_changes_for_all_that_it_sizes(tmp_path):
    shared = {"DB_POOL": {"valueFrom": {"configMapKeyRef": {"name": "sizes", "key": "pool"}}}}
    services = [deployment(f"s{number:02}", 4, shared) for number in range(14)]
    found = remedies(tmp_path, resource("ConfigMap", "sizes", data={"pool": "10"}), *services)
    assert found["s00: DB_POOL 10 → 2"]["cautions"] == ["applies to 14 workloads"]


def test_no_maximum_below_the_minimum(tmp_path):
    scaler = autoscaler("api", 40)
    assert "api: maxReplicas 40 → 11" in remedies(tmp_path, deployment("api", 1, {"DB_POOL": 10}), scaler)
    scaler["spec"]["minReplicas"] = 12
    assert "cap" not in [
        each["kind"] for each in remedies(tmp_path, deployment("api", 1, {"DB_POOL": 10}), scaler).values()
    ]


def test_a_gentler_rollout_when_only_the_overlap_is_over(tmp_path):
    assert "api: set maxSurge to 16% (default 25%)" in remedies(tmp_path, deployment("api", 12, {"DB_POOL": 10}))


def test_a_pool_below_the_thread_count_is_called_out(tmp_path):
    found = remedies(tmp_path, deployment("api", 12, {"DB_POOL": 20, "RAILS_MAX_THREADS": 16}))
    assert found["api: DB_POOL 20 → 9"]["cautions"] == ["leaves api with fewer connections than threads"]


def test_with_an_unknown_figure_a_remedy_only_ends_the_overrun(tmp_path):
    found = remedies(tmp_path, deployment("api", 12, {"DB_POOL": 20}), deployment("other", 1, {"DB_POOL": None}))
    assert found["api: DB_POOL 20 → 9"]["partial"]


def test_functions_get_a_reservation_and_servers_a_larger_class(tmp_path):
    terraform = """
        resource "aws_db_instance" "main" {
          engine         = "postgres"
          instance_class = "db.m7g.large"
        }
        resource "aws_lambda_function" "hook" {
          environment {
            variables = { DB_HOST = aws_db_instance.main.address, DB_POOL_MAX = 1 }
          }
        }
    """
    found = remedies(write(tmp_path, {"main.tf": terraform}), arguments=())
    assert {"hook: reserve a concurrency of 610", "a larger server: db.m7g.large → db.m7g.xlarge"} <= found.keys()


def test_room_left_is_the_largest_count_that_fits(tmp_path):
    write(tmp_path, {"all.yaml": stream(deployment("api", 4, {"DB_POOL": 5}), deployment("worker", 4))})
    assert ends(named(report(tmp_path, *CEILING), "workload", "api")["room"]) == (22, 22)
    assert [report(tmp_path, *CEILING, "--set", f"api.instances={n}")["status"] for n in (22, 23)] == ["ok", "over"]


@pytest.mark.parametrize(
    ("setting", "peak", "budget"),
    [
        ("api.pool=2", 10, 149),
        ("a*.processes=3", 75, 149),
        ("api.peak_instances=8", 40, 149),
        ("database.max_connections=400", 25, 309),
    ],
)
def test_what_if(tmp_path, setting, peak, budget):
    write(tmp_path, {"all.yaml": stream(deployment("api", 4, {"DB_POOL": 5}))})
    database = named(report(tmp_path, *CEILING, "--set", setting), "database", "database")
    assert (database["peak"]["high"], database["budget"]["low"]) == (peak, budget)


@pytest.mark.parametrize(
    ("setting", "message"), [("nobody.pool=2", "matches no client"), ("api.size=2", "NAME.KEY=NUMBER")]
)
def test_a_wrong_what_if_is_refused(tmp_path, setting, message):
    done = run(write(tmp_path, {"all.yaml": stream(deployment("api"))}), "scan", "--set", setting)
    assert (done.exit_code, message in done.stderr) == (2, True)


def scaled(name, most, pool, **env):
    return deployment(name, 1, {"DB_POOL": pool} | env), autoscaler(name, most)


def test_first_comes_what_costs_nothing(tmp_path):
    found = remedies(tmp_path, *scaled("api", 12, 30, RAILS_MAX_THREADS=5), *scaled("mail", 2, 9, RAILS_MAX_THREADS=3))
    assert next(iter(found)) == "api: DB_POOL 30 → 5, all that it can use at once"


def test_then_an_even_cut_of_the_heaviest_workload(tmp_path):
    found = remedies(tmp_path, *scaled("api", 24, 20), *scaled("mail", 2, 3))
    assert next(iter(found)) == "api: DB_POOL 20 → 9 and maxReplicas 24 → 12"


def test_an_even_cut_leaves_threads_their_connections(tmp_path):
    found = remedies(tmp_path, *scaled("api", 24, 20, RAILS_MAX_THREADS=16))
    assert next(iter(found)) == "api: DB_POOL 20 → 16 and maxReplicas 24 → 7"


def test_fix_starves_threads_only_when_that_is_picked(tmp_path):
    api, scaler = scaled("api", 12, 20, RAILS_MAX_THREADS=16)
    scaler["spec"]["minReplicas"] = 12
    last = list(remedies(tmp_path, api, scaler).values())[-1]
    assert (last["summary"], last["starves"]) == ("api: DB_POOL 20 → 9", True)
    assert "--pick" in (done := run(tmp_path, "fix", "--write", *CEILING)).stdout and done.exit_code == 1
    assert run(tmp_path, "fix", "--write", "--pick", str(last["number"]), *CEILING).exit_code == 0


def test_a_drastic_cut_does_not_lead_and_no_ceiling_is_absurd(tmp_path):
    found = remedies(tmp_path, *scaled("api", 100, 100))
    assert [each["kind"] for each in found.values()][:2] == ["pooler", "split"]
    assert "ceiling" not in [each["kind"] for each in found.values()]


def functions(*names):
    block = (
        'resource "aws_lambda_function" "%s" {\n environment {\n variables = { DB_HOST = %s, DB_POOL_MAX = 1 }\n }\n}\n'
    )
    return "".join(block % (name, "aws_rds_cluster.main.endpoint") for name in names)


AURORA = """
resource "aws_rds_cluster" "main" {
  engine = "aurora-postgresql"
  serverlessv2_scaling_configuration {
    min_capacity = 0.5
    max_capacity = 5
  }
}
resource "aws_rds_cluster_instance" "writer" {
  cluster_identifier = aws_rds_cluster.main.id
  instance_class     = "db.serverless"
}
"""


def test_remedies_are_the_providers_own_and_within_its_limits(tmp_path):
    files = {"main.tf": AURORA + functions("a", "b", "c"), "connguard.yaml": "databases: {main: {headroom: 5}}"}
    assert list(remedies(write(tmp_path, files), arguments=()))[:3] == [
        "3 functions with no cap: reserve a concurrency of 300 each",
        "RDS Proxy holding at most 964 server connections",
        "a larger server: db.serverless → a maximum of 8 ACU",
    ]


def test_one_fix_ends_overruns_that_share_a_setting_and_those_that_do_not(tmp_path):
    shared = {"valueFrom": {"configMapKeyRef": {"name": "sizes", "key": "pool"}}}
    sizes = {"a": shared, "b": shared, "c": 40, "d": 50}
    services = [
        deployment(name, 4 + at, {"DB_POOL": pool, "DATABASE_URL": f"postgres://{name}/app"})
        for at, (name, pool) in enumerate(sizes.items())
    ]
    config = "databases:\n" + "".join(f"  {name}: {{max_connections: 200, match: [{name}]}}\n" for name in sizes)
    files = {"all.yaml": stream(resource("ConfigMap", "sizes", data={"pool": "40"}), *services)}
    assert run(write(tmp_path, files | {"connguard.yaml": config}), "fix", "--write").exit_code == 0
    assert report(tmp_path)["status"] == "ok"


def test_a_pool_larger_than_the_requests_of_an_instance_costs_nothing_to_trim(tmp_path):
    template = pod(container(env={"DB_POOL": 30}), containerConcurrency=4)
    template["metadata"]["annotations"] = {"autoscaling.knative.dev/max-scale": "10"}
    found = remedies(tmp_path, resource("Service", "api", "serving.knative.dev/v1", spec={"template": template}))
    assert next(iter(found)) == "api: DB_POOL 30 → 4, all that it can use at once"
