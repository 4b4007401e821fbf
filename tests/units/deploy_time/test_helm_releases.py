import pytest
from support import require
from support.layouts import chart, deployment, peaks, places, said, scan

VALUES = "replicas: 2\npool: 5\nautoscaling: {enabled: false}\n"
FOLDED = "deploy:\n  script: >-\n    helm upgrade --install\n    --wait -n shop api ./charts/api\n    --set pool=9\n"
WORKFLOW = ".github/workflows/ship.yml"
NAMED = deployment("'{{ .Release.Name }}'", "{{ .Values.replicas }}", "{{ .Values.pool }}").replace(
    "metadata: {name: '{{ .Release.Name }}'}", "metadata:\n  name: {{ .Release.Name }}"
)


def scanned(root, files, config=""):
    require("helm")
    files = {"deploy.sh": files} if isinstance(files, str) else files
    return scan(root, {**chart("charts/api", values=VALUES), "ops/big.yaml": "replicas: 12\n", **files}, config=config)


def step(uses, inputs):
    return {WORKFLOW: f"jobs:\n  ship:\n    steps:\n      - uses: {uses}\n        with: {inputs}\n"}


@pytest.mark.parametrize(
    "files",
    [
        "helm upgrade --install api charts/api --set image.tag=$SHA,replicas=12",
        'N=12\nhelm upgrade -i api "$ROOT/charts/api" \\\n --set=replicas="$N"',
        "cd charts/api && helm install --timeout 5m api . -f ../../ops/big.yaml",
        {"deploy.sh": ". ops/sizes.env\nhelm upgrade api $CHART --set replicas=$N", "ops/sizes.env": "N=12\n"},
        step("azure/k8s-bake@v3", "{helmChart: charts/api, overrides: 'replicas:12'}"),
        step("deliverybot/helm@v1", "{release: api, chart: charts/api, value-files: '[\"ops/big.yaml\"]'}"),
        {"site.yml": "- tasks:\n  - kubernetes.core.helm: {name: api, chart_ref: charts/api, values: {replicas: 12}}"},
        {"charts/api/fleet.yaml": "helm: {values: {replicas: 12}}"},
        {"skaffold.yaml": "deploy: {helm: {releases: [{chartPath: charts/api, setValues: {replicas: 12}}]}}"},
    ],
)
def test_the_values_that_a_release_is_given_are_counted(tmp_path, files):
    report = scanned(tmp_path, files)
    assert (report["status"], peaks(report)) == ("ok", {"default": 60})


def test_a_value_is_cited_in_the_pipeline(tmp_path):
    assert places(scanned(tmp_path, {".gitlab-ci.yml": FOLDED})) == ("charts/api/values.yaml:1", ".gitlab-ci.yml:5")


def test_the_releases_of_one_script_add_up(tmp_path):
    script = "for each in web worker mail; do helm install $each charts/api; done"
    assert peaks(scanned(tmp_path, {"deploy.sh": script, "charts/api/templates/app.yaml": NAMED})) == {"default": 30}


def test_many_releases_that_are_sized_alike_are_a_range(tmp_path):
    script = "for each in a b c d e f; do helm install api charts/api -n $each; done"
    assert peaks(scanned(tmp_path, script)) == {"default": (10, 60)}


def test_each_caller_of_a_reusable_workflow_is_an_environment(tmp_path):
    command = "helm upgrade api charts/api --set replicas=${{ inputs.n }}"
    called = f"on: workflow_call\njobs:\n  a:\n    steps:\n      - run: {command}"
    job = "{uses: ./.github/workflows/helm.yml, with: {n: %d}}"
    files = {".github/workflows/helm.yml": called, WORKFLOW: f"jobs: {{staging: {job % 3}, production: {job % 9}}}"}
    assert peaks(scanned(tmp_path, files)) == {"prod": 45, "staging": 15}


def test_a_staging_pipeline_does_not_stand_in_for_production(tmp_path):
    report = scanned(tmp_path, "helm upgrade api charts/api -n staging --set replicas=3")
    assert peaks(report) == {"prod": 10, "staging": 15}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('helm upgrade -i api charts/api --set replicas="$(cat size)"', "counted: replicas."),
        ("helm upgrade api charts/api -f $VALUES", "a values file that is not in the repository"),
        ("helm upgrade api charts/api -f ops/large.yaml", "ops/large.yaml, which is not in the repository"),
        ("for each in $(cat tenants); do helm install api-$each charts/api; done", "once for each"),
    ],
)
def test_what_cannot_be_worked_out_is_a_gap(tmp_path, script, cause):
    report = scanned(tmp_path, script)
    assert report["status"] == "incomplete"
    assert cause in said(report, "unread-values")


@pytest.mark.parametrize(
    "script",
    [
        "helm upgrade api charts/api --set image.tag=$SHA --set worker.image=$IMAGE --set replicas=1",
        "helm upgrade api charts/api -f secrets.yaml",
        "helm install certs jetstack/cert-manager --set replicas=3",
        "echo try helm install api charts/api --set replicas=3",
        "# helm install api charts/api --set replicas=3",
        "helm install api charts/api --dry-run --set replicas=3",
        "helm install api charts/api -n test --set replicas=3",
        "kind create cluster\nhelm install api charts/api --set replicas=3",
        "helm install api-prod charts/api\nhelm install api-staging charts/api",
    ],
)
def test_harmless_commands(tmp_path, script):
    report = scanned(tmp_path, script)
    assert (report["status"], peaks(report)) == ("ok", {"default": 10})


def test_a_chart_from_a_registry_is_a_client_if_its_values_say_so(tmp_path):
    script = "helm install mail oci://registry.example/app -f ops/mail.yaml"
    report = scanned(tmp_path, {"deploy.sh": script, "ops/mail.yaml": "env: {DB_HOST: db.internal}"})
    assert report["status"] == "incomplete"
    assert "mail" in said(report, "unknown-instances")


def test_configured_releases_close_the_gap(tmp_path):
    config = "environments: {default: {helm: [{chart: charts/api, release: api, set: {replicas: 20}}]}}"
    report = scanned(tmp_path, "helm install api charts/api --set replicas=$N", config=config)
    assert (report["status"], peaks(report)) == ("ok", {"default": 100})


def test_a_count_that_the_chart_looks_up_is_a_lower_bound(tmp_path):
    live = '{{ (lookup "apps/v1" "Deployment" "" "api" | dig "spec" "replicas" .Values.replicas) }}'
    report = scanned(tmp_path, {"charts/api/templates/app.yaml": deployment("api", live)})
    assert peaks(report) == {"default": (10, None)}
