"""Repositories that are scanned whole, with no word about their environments."""

import pytest
from support import report, write
from support.layouts import deployment, function, peaks, said, scan


def instance(name):
    return f"""resource "aws_db_instance" "{name}" {{
  identifier     = "shop-{name}"
  engine         = "postgres"
  instance_class = "db.m5.large"
}}
"""


def databases(scanned):
    return {env["name"]: sorted(each["name"] for each in env["databases"]) for env in scanned["environments"]}


def test_a_root_with_the_databases_of_several_environments_gives_each_its_own(tmp_path):
    files = {"k8s/prod/api.yaml": deployment(replicas=9), "k8s/staging/api.yaml": deployment()}
    root = instance("production") + instance("staging")
    scanned = report(write(tmp_path, files | {"infra/main.tf": root}))
    assert databases(scanned) == {"prod": ["shop-production"], "staging": ["shop-staging"]}
    assert peaks(scanned) == {"prod": 45, "staging": 10}
    scanned = report(write(tmp_path, {"infra/job.tf": function(concurrency=3)}))
    assert databases(scanned)["prod"] == ["shop-production", "shop-staging"]


NAMESPACED = {
    "overlays/prod/api.yaml": deployment(replicas=10, namespace="shop-prod"),
    "overlays/staging/api.yaml": deployment(replicas=2, namespace="shop-staging"),
}


PROXY = "        - {name: proxy, image: mesh.example/envoy:1}\n"


def test_a_copy_with_no_namespace_is_one_alternative(tmp_path):
    scanned = scan(tmp_path, NAMESPACED | {"quickstart/api.yaml": deployment(replicas=1)})
    assert list(peaks(scanned).items()) == [("prod", 50), ("prod/quickstart", 5), ("staging", 10)]
    assert "quickstart/api.yaml, is taken for a copy" in said(scanned, "inferred-environments")


@pytest.mark.parametrize(
    ("theirs", "its"),
    [
        (lambda text: text, deployment(replicas=1).replace("/app:1", "/billing:1")),
        (lambda text: text.replace("/app:1", "/shop/app:1"), deployment(replicas=1).replace("/app:", "/billing/app:")),
        (lambda text: text + PROXY, deployment(replicas=1).replace("/app:1", "/billing:1") + PROXY),
        (
            lambda text: text.replace("registry.example/app:1", "${IMAGE}"),
            deployment(replicas=1).replace("registry.example/app:1", "${IMAGE}"),
        ),
        (lambda text: text, deployment(replicas=1, namespace="default")),
        (lambda text: text, deployment(replicas=0) + "---\n" + deployment("job", 1)),
    ],
    ids=["image", "image path", "sidecar", "placeholder", "namespace", "another workload"],
)
def test_a_mere_namesake_adds_to_production(tmp_path, theirs, its):
    files = {path: theirs(text) for path, text in NAMESPACED.items()} | {"billing/api.yaml": its}
    assert peaks(scan(tmp_path, files)) == {"prod": 55, "staging": 15}


def test_a_folder_of_copies_keeps_its_extras_to_itself(tmp_path):
    files = NAMESPACED | {path.replace("api", "web"): text.replace("api", "web") for path, text in NAMESPACED.items()}
    files |= {f"quickstart/{name}.yaml": deployment(name, 1) for name in ("api", "web", "seed")}
    assert peaks(scan(tmp_path, files)) == {"prod": 100, "prod/quickstart": 15, "staging": 20}


def test_what_an_environment_does_not_replace_still_runs_in_it(tmp_path):
    files = {
        "base/api.yaml": deployment(replicas=1),
        "base/worker.yaml": deployment("worker", 20),
        "prod/api.yaml": deployment(replicas=12),
        "staging/api.yaml": deployment(replicas=2),
    }
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("over", {"prod": 160, "prod/base": 105, "staging": 110})


def test_services_that_share_only_a_helper_add_up(tmp_path):
    files = {f"{name}/app.yaml": deployment(name, 16) for name in ("billing", "shop")}
    files |= {f"{name}/cache.yaml": deployment("cache").partition("          env:")[0] for name in ("billing", "shop")}
    assert peaks(scan(tmp_path, files)) == {"billing": 160, "shop": 160}


def test_the_file_that_names_the_environment_keeps_its_name(tmp_path):
    files = {f"k/{app}{mark}.yaml": deployment(app, count) for app in "ab" for mark, count in (("", 1), ("-prod", 9))}
    assert list(peaks(scan(tmp_path, files)).items()) == [("prod", 90), ("prod/base", 10)]


@pytest.mark.parametrize(
    ("path", "name"), [("k8s/api-staging.yaml", "api"), ("k8s/seed.dev.yaml", "seed"), ("k8s/local/seed.yaml", "seed")]
)
def test_what_may_be_production_joins_a_production_elsewhere(tmp_path, path, name):
    files = {
        "k8s/api.yaml": deployment(replicas=20),
        path: deployment(name),
        "tf/prod/main.tf": function(concurrency=60),
    }
    found = peaks(scan(tmp_path, files))
    assert (found["prod"], "default" in found) == (160, False)


@pytest.mark.parametrize("elsewhere", [{}, {"k8s/prod/web.yaml": deployment("web")}])
def test_var_values_that_only_staging_scales_down_may_be_productions(tmp_path, elsewhere):
    root = function(concurrency="var.instances", variables=["instances"])
    files = {"tf/main.tf": root, "tf/terraform.tfvars": "instances = 400", "tf/staging.tfvars": "instances = 4"}
    assert "tf/terraform.tfvars" in said(scan(tmp_path, files | elsewhere), "orphan-values")
    closed = scan(tmp_path, {}, config="environments: {prod: {var_files: [tf/terraform.tfvars]}}")
    assert peaks(closed) == {"prod": 400 + 10 * len(elsewhere), "staging": 4}
    assert scan(tmp_path, {}, config="exclude: [tf/terraform.tfvars]")["status"] == "ok"


def test_a_local_root_is_not_added_to_production(tmp_path):
    files = {f"tf/{name}/main.tf": function(f'"api-{name}"', count) for name, count in (("prod", 50), ("local", 1))}
    assert peaks(scan(tmp_path, files)) == {"prod": 50, "local": 1}


def test_an_empty_root_makes_no_environment(tmp_path):
    files = {"api.yaml": deployment(), "job.yaml": deployment("job"), "local_dev_files/tf/blank.tf": "# nothing"}
    assert peaks(scan(tmp_path, files)) == {"default": 20}


def test_a_var_file_is_named_without_the_tool(tmp_path):
    files = {"main.tf": function(), "terraform-prod.tfvars": "limit = 9", "terraform-kenya.tfvars": "limit = 2"}
    assert peaks(scan(tmp_path, files)) == {"prod": 9, "kenya": 2}


@pytest.mark.parametrize("extra", ["job/app.dev.yaml", "local-dev-tools/seed.yaml"])
def test_one_file_for_development_does_not_name_the_whole_system(tmp_path, extra):
    files = {"api/app.yaml": deployment(), "job/app.yaml": deployment("job"), extra: deployment("seed")}
    assert peaks(scan(tmp_path, files)) == {"default": 20, "dev": 30}


def test_an_alternative_to_staging_does_not_pass_for_staging(tmp_path):
    files = {
        "staging/api.yaml": deployment(),
        "london/api.yaml": deployment(replicas=20),
        "job.yaml": deployment("job"),
    }
    assert list(peaks(scan(tmp_path, files)).items()) == [("prod", 110), ("staging", 20)]


def test_an_entry_for_what_lies_outside_the_scan_drops_nothing(tmp_path):
    files = {"k8s/staging/api.yaml": deployment(), "k8s/london/api.yaml": deployment(replicas=20)}
    scanned = scan(tmp_path, files, "k8s", config="environments: {qa: {nodes: 3}}")
    assert peaks(scanned) == {"prod": 100, "staging": 10}


@pytest.mark.parametrize(
    ("spare", "expected"),
    [('resource "aws_route" "out" {}\n', {"default": 7}), (function(concurrency=1), {"prod": 7, "staging": 1})],
)
def test_a_hidden_folder_in_a_root_is_an_environment_only_if_it_runs_something(tmp_path, spare, expected):
    files = {"app/main.tf": function(concurrency=7), "app/.staging_env/main.tf": spare}
    assert peaks(scan(tmp_path, files)) == expected


def test_a_file_of_backend_settings_makes_no_environment(tmp_path):
    files = {
        "tf/main.tf": function(variables=["limit", "region"]),
        "tf/prod.tfvars": "limit = 40",
        "tf/prod_backend.tfvars": 'bucket = "state"\nregion = "eu-west-1"',
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 40}
