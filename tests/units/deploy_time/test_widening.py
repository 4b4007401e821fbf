import pytest
from support.layouts import deployment, function, peaks, said, scan

API = {"k8s/api.yaml": deployment(namespace="shop")}
HPA = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: auto, namespace: shop}\n"
HPA += "spec: {scaleTargetRef: {kind: Deployment, name: api}, maxReplicas: 4}\n"


@pytest.mark.parametrize(
    ("script", "peak"),
    [
        ("kubectl -n shop scale deploy/api --replicas=12", (10, 60)),
        ("kubectl scale deployments.apps web api --replicas 12", (10, 60)),
        ("oc scale deployment --all --replicas=12", (10, 60)),
        ("kubectl scale -f k8s/api.yaml --replicas=12", (10, 60)),
        ("kubectl autoscale deployment api --min=1 --max=12", (10, 60)),
        ("kubectl scale deploy/api --replicas=$COUNT", (10, None)),
        ("""kubectl patch deploy api -p '{"spec": {"replicas": 12}}'""", (10, 60)),
        ("""kubectl patch deploy/api --type json -p '[{"path": "/spec/replicas", "value": 12}]'""", (10, 60)),
        ("""kubectl patch deploy api -p '{"env": [{"name": "DB_POOL", "value": "30"}]}'""", (10, 60)),
        ("kubectl set env deploy/api PORT=8080 DB_POOL=30", (10, 60)),
        ("cd k8s && kustomize edit set replicas api=12", (10, 60)),
        ("yq -i '.spec.replicas = 12' k8s/api.yaml", (10, 60)),
        ("sed -i 's/replicas: 2/replicas: 12/' k8s/api.yaml", (10, 60)),
        ("kubectl scale deploy/api --replicas=0", 10),
        ("kubectl scale deploy/web --replicas=12", 10),
        ("kubectl scale sts/api --replicas=12", 10),
        ("kubectl -n mail scale deploy/api --replicas=12", 10),
        ("kubectl scale deploy/api --replicas=12 --dry-run=client", 10),
        ("kubectl scale deploy/api --replicas=0\nrestore\nkubectl scale deploy/api --replicas=$BEFORE", 10),
        ('kubectl scale deploy/"$1" --replicas="$2"', 10),
        ("kubectl set env deploy/api RELEASE=12", 10),
    ],
)
def test_a_script_widens_the_workload_that_it_names(tmp_path, script, peak):
    assert peaks(scan(tmp_path, {**API, "ship.sh": script})) == {"default": peak}


def test_a_patched_autoscaler(tmp_path):
    files = {**API, "k8s/hpa.yaml": HPA, "ship.sh": """kubectl patch hpa auto -p '{"spec":{"maxReplicas":12}}'"""}
    assert peaks(scan(tmp_path, files)) == {"default": (20, 60)}


def test_a_script_sizes_only_its_own_environment(tmp_path):
    files = {f"{name}/api.yaml": deployment() for name in ("prod", "staging")}
    report = scan(tmp_path, {**files, "ship.sh": "kubectl --context staging scale deploy/api --replicas=12"})
    assert peaks(report) == {"prod": 10, "staging": (10, 60)}
    assert said(report, "set-at-deploy-time") == "ship.sh scales api."


@pytest.mark.parametrize(("path", "config"), [("e2e/run.sh", ""), ("ship.sh", "exclude: [ship.sh]")])
def test_a_test_or_an_excluded_script_sizes_nothing(tmp_path, path, config):
    files = {**API, path: "kubectl scale deploy/api --replicas=12"}
    assert peaks(scan(tmp_path, files, config=config)) == {"default": 10}


@pytest.mark.parametrize(
    ("names", "peak"), [("acme globex hooli", (10, 30)), ("$(cat tenants)", (10, None)), ("prod staging", 10)]
)
def test_a_loop_over_namespaces(tmp_path, names, peak):
    files = {"k8s/api.yaml": deployment(), "ship.sh": f"for each in {names}; do kubectl apply -n $each -f k8s; done"}
    assert peaks(scan(tmp_path, files)) == {"default": peak}


@pytest.mark.parametrize(
    ("script", "peak"),
    [
        ("put-function-concurrency --function-name api --reserved-concurrent-executions 70", (7, 70)),
        ("update-function-configuration --function-name api --environment 'Variables={DB_POOL_MAX=3}'", (7, 21)),
        ("delete-function-concurrency --function-name api", (7, None)),
        ("put-function-concurrency --function-name other --reserved-concurrent-executions 70", 7),
    ],
)
def test_aws_commands(tmp_path, script, peak):
    files = {"main.tf": function(concurrency=7, variables=()), "ship.sh": f"aws --region eu-west-1 lambda {script}"}
    assert peaks(scan(tmp_path, files)) == {"default": peak}


def test_a_declared_count_settles_the_range(tmp_path):
    files = {**API, "ship.sh": "kubectl scale deploy/api --replicas=$COUNT"}
    report = scan(tmp_path, files, config="workloads: {api: {instances: 9}}")
    assert (report["status"], peaks(report)) == ("ok", {"default": 45})


@pytest.mark.parametrize(
    ("path", "peak"),
    [
        ("review-api/ship.sh", (10, 60)),
        ("perf-collector/ship.sh", (10, 60)),
        ("review/ship.sh", 10),
        ("load-tests/ship.sh", 10),
    ],
)
def test_a_services_name_does_not_make_its_script_a_test(tmp_path, path, peak):
    assert peaks(scan(tmp_path, {**API, path: "kubectl scale deploy/api --replicas=12"})) == {"default": peak}


@pytest.mark.parametrize(("job", "peak"), [("verify", (10, 60)), ("ship", 10)])
def test_a_cluster_that_one_job_starts_is_not_the_next_ones(tmp_path, job, peak):
    steps = {"verify": "make", "ship": "kubectl scale deploy/api --replicas=12"}
    steps[job] = f"kind create cluster && {steps[job]}"
    workflow = "jobs:\n" + "".join(f"  {name}:\n    steps:\n\n      - run: {run}\n" for name, run in steps.items())
    assert peaks(scan(tmp_path, {**API, ".github/workflows/main.yml": workflow})) == {"default": peak}
