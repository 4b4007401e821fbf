import pytest
from support import ends, named, report, write
from support.manifests import autoscaler, container, deployment, pod, resource


def rollout(strategy, **spec):
    return deployment("w", 8, kind="Rollout", api="argoproj.io/v1alpha1", strategy=strategy, **spec)


def surging(replicas, surge):
    return deployment("w", replicas, strategy={"rollingUpdate": {"maxSurge": surge}})


def job(**spec):
    return resource("Job", "w", "batch/v1", spec={"template": pod(), **spec})


def cron_job(**spec):
    return resource(
        "CronJob", "w", "batch/v1", spec={"jobTemplate": {"spec": {"parallelism": 3, "template": pod()}}, **spec}
    )


def knative(annotations, **spec):
    template = pod() | {"metadata": {"annotations": annotations}}
    return resource("Service", "w", "serving.knative.dev/v1", spec={"template": template, **spec})


def keda(kind, **spec):
    return resource(kind, "w", "keda.sh/v1alpha1", spec=spec)


FLAGGER = resource("Canary", "w", "flagger.app/v1beta1", spec={"targetRef": {"kind": "Deployment", "name": "w"}})
TEMPLATE = resource(
    "Template",
    "t",
    "template.openshift.io/v1",
    parameters=[{"name": "COUNT", "value": "4"}, {"name": "NAME", "value": "w"}],
    objects=[deployment("${NAME}", "${{COUNT}}", kind="DeploymentConfig", api="apps.openshift.io/v1")],
)

CASES = {
    "default surge rounds up": ([deployment("w", 5)], 5, 7),
    "percent in integers": ([surging(25, "28%")], 25, 32),
    "quoted count": ([surging("6", "2")], 6, 8),
    "surge is at most a second set": ([surging(2, 9)], 2, 4),
    "zero replicas": ([surging(0, 1)], 0, 0),
    "recreate": ([deployment("w", 5, strategy={"type": "Recreate"})], 5, 5),
    "slow shutdown": ([deployment("w", 8, template=pod(terminationGracePeriodSeconds=61))], 8, 16),
    "quick shutdown": ([deployment("w", 8, template=pod(terminationGracePeriodSeconds=60))], 8, 10),
    "stateful set": ([deployment("w", 3, kind="StatefulSet"), autoscaler("w", 6, "StatefulSet")], 6, 6),
    "replicas above the autoscaler": ([deployment("w", 12), autoscaler("w", 4)], 12, 15),
    "autoscaler of another kind": ([deployment("w", 4), autoscaler("w", 40, "StatefulSet")], 4, 5),
    "autoscaler of another namespace": ([deployment("w", 4, namespace="a"), autoscaler("w", 40, namespace="b")], 4, 5),
    "autoscaler without a namespace": ([deployment("w", 4, namespace="a"), autoscaler("w", 40)], 40, 50),
    "job": ([job(parallelism=9, completions=4)], 4, 4),
    "suspended job": ([job(suspend=True)], 0, 0),
    "cron job": ([cron_job()], 3, 6),
    "cron job that forbids": ([cron_job(concurrencyPolicy="Forbid")], 3, 3),
    "scaled object": ([deployment("w"), keda("ScaledObject", scaleTargetRef={"name": "w"})], 100, 125),
    "scaled job": ([keda("ScaledJob", maxReplicaCount=5, jobTargetRef={"parallelism": 2, "template": pod()})], 10, 10),
    "canary": ([rollout({"canary": {}})], 8, 10),
    "routed canary": ([rollout({"canary": {"trafficRouting": {"istio": {}}, "maxSurge": 1}})], 8, 16),
    "blue/green": ([rollout({"blueGreen": {}}), autoscaler("w", 9, "Rollout")], 9, 18),
    "flagger": ([deployment("w", 4), FLAGGER], 4, 9),
    "knative": ([knative({"autoscaling.knative.dev/max-scale": "6"})], 6, 12),
    "knative without a maximum": ([knative({})], None, None),
    "cloud run without a maximum": ([knative({"run.googleapis.com/cpu-throttling": "true"})], 100, 200),
    "openshift template": ([TEMPLATE], 4, 5),
    "list": ([{"apiVersion": "v1", "kind": "List", "items": [deployment("w", 4)]}], 4, 5),
}


@pytest.mark.parametrize(("objects", "steady", "peak"), CASES.values(), ids=CASES)
def test_instances(scan, objects, steady, peak):
    workload = named(scan(*objects), "workload", "w")
    assert (ends(workload["instances"]), ends(workload["peak_instances"])) == ((steady, steady), (peak, peak))


def test_a_daemon_set_needs_the_node_count(scan):
    agent = resource("DaemonSet", "w", "apps/v1", spec={"template": pod()})
    unknown = scan(agent)
    assert unknown["status"] == "incomplete"
    assert "nodes: N" in [finding["closed_by"] for finding in unknown["findings"]]
    assert ends(named(scan(agent, nodes=30), "database", "main")["peak"]) == (30, 30)


def test_a_rollout_takes_its_containers_from_the_deployment_that_it_replaces(scan):
    reference = {"kind": "Deployment", "name": "old", "scaleDown": "onsuccess"}
    replacement = resource("Rollout", "w", "argoproj.io/v1alpha1", spec={"replicas": 4, "workloadRef": reference})
    assert ends(named(scan(deployment("old", 9, {"DB_POOL": 3}), replacement), "database", "main")["steady"]) == (
        12,
        12,
    )
    assert scan(replacement, deployment("other"))["status"] == "incomplete"


@pytest.mark.parametrize(("init_pool", "expected"), [(2, 8), (20, 23)])
def test_init_containers_run_one_by_one_beside_earlier_sidecars(scan, init_pool, expected):
    init = [
        container("before", env={"DB_POOL": 3}, restartPolicy="Always"),
        container("first", env={"DB_POOL": init_pool}),
        container("second", env={"DB_POOL": 2}),
        container("after", env={"DB_POOL": 1}, restartPolicy="Always"),
    ]
    scanned = scan(deployment("w", template=pod(container(env={"DB_POOL": 4}), initContainers=init)))
    assert ends(named(scanned, "database", "main")["steady"]) == (expected, expected)


def test_a_pod_template_counts_whatever_its_kind(tmp_path):
    manifest = """
        apiVersion: apps.kruise.io/v1alpha1
        kind: CloneSet
        metadata: {name: api}
        spec:
          replicas: 6
          template:
            spec:
              containers:
                - {name: app, image: shop/app, env: [{name: DB_HOST, value: db}, {name: DB_POOL, value: "2"}]}
    """
    assert ends(named(report(write(tmp_path, {"api.yaml": manifest})), "database", "db")["peak"]) == (12, None)
