"""Which environment a unit is in, and when two units are one thing."""

import pytest
from support import require, run, write
from support.layouts import CONFIG, deployment, function, peaks, scan


def scaler(name, most):
    return f"""---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: {name}}}
spec: {{maxReplicas: {most}, scaleTargetRef: {{kind: Deployment, name: {name}}}}}
"""


@pytest.mark.parametrize("name", ["dev-portal", "load-test", "stage-manager", "code-sandbox", "qa-bot"])
def test_a_word_in_a_services_own_name_is_no_environment(tmp_path, name):
    files = {"apps/api/app.yaml": deployment(), f"apps/{name}/app.yaml": deployment(name)}
    assert peaks(scan(tmp_path, files | {f"apps/{name}/hpa.yaml": scaler(name, 6)})) == {"default": 40}


def test_such_a_service_is_in_the_environment_around_it(tmp_path):
    files = {
        f"{name}/dev-portal.yaml": deployment("dev-portal", count) for name, count in (("prod", 8), ("staging", 1))
    }
    assert peaks(scan(tmp_path, files)) == {"prod": 40, "staging": 5}


def test_a_twin_shows_that_the_word_is_meant(tmp_path):
    counts = {"prod-portal": 8, "dev-portal": 1, "dev-mailer": 2}
    files = {f"{name}.yaml": deployment(name, count) for name, count in counts.items()}
    assert peaks(scan(tmp_path, files)) == {"prod": 40, "dev": 15}


def test_an_unsuffixed_file_beside_a_staging_one_is_production(tmp_path):
    files = {"api.yaml": deployment(replicas=9), "api-staging.yaml": deployment("api-staging", 1)}
    assert peaks(scan(tmp_path, files | {"job.yaml": deployment("job")})) == {"prod": 55, "staging": 15}
    assert peaks(scan(tmp_path, {}, config="environments: {default: {nodes: 3}}")) == {"default": 55, "staging": 15}


@pytest.mark.parametrize(("folder", "name"), [("localdev", "local"), ("minikube", "local"), ("canary", "canary")])
def test_a_folder_among_the_environments_is_one(tmp_path, folder, name):
    files = {"app/envs/prod/api.yaml": deployment(replicas=9), f"app/envs/{folder}/api.yaml": deployment()}
    files[f"tools/envs/{folder}/seed.yaml"] = deployment("seed", 1)
    assert peaks(scan(tmp_path, files)) == {"prod": 45, name: 15}


@pytest.mark.parametrize("pattern", ["k8s/{}/api.yaml", "k8s/api-{}.yaml"])
def test_what_stands_beside_two_environments_and_is_like_them_is_one(tmp_path, pattern):
    counts = {"prod": 9, "staging": 2, "lab": 1}
    files = {pattern.format(name): deployment(replicas=count, namespace=name) for name, count in counts.items()}
    assert peaks(scan(tmp_path, files)) == {"prod": 45, "staging": 10, "lab": 5}


def test_a_folder_with_more_than_production_has_is_no_environment(tmp_path):
    files = {f"k8s/{name}/api.yaml": deployment() for name in ("prod", "staging", "apps")}
    assert peaks(scan(tmp_path, files | {"k8s/apps/job.yaml": deployment("job", 20)}))["prod"] == 110


def test_a_file_that_staging_borrows_stays_in_production(tmp_path):
    require("kustomize")
    overlay = "resources: [../live/prod/api.yaml]\nreplicas: [{name: api, count: 1}]"
    files = {"live/prod/api.yaml": deployment(replicas=9), "staging/kustomization.yaml": overlay}
    assert peaks(scan(tmp_path, files)) == {"prod": 45, "staging": 5}


def test_namesakes_with_other_images_add_and_keep_their_own_scalers(tmp_path):
    files = {
        f"{name}/app.yaml": deployment("app").replace("/app:1", f"/{name}:1") + scaler("app", most)
        for name, most in (("mail", 3), ("search", 10))
    }
    assert peaks(scan(tmp_path, files)) == {"default": 65}


def test_a_proxy_before_the_application_does_not_make_it_another_thing(tmp_path):
    proxy = "containers:\n        - {name: proxy, image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2}"
    files = {"api.yaml": deployment(), "api-proxied.yaml": deployment().replace("containers:", proxy)}
    assert list(peaks(scan(tmp_path, files)).values()) == [10, 10]


def test_what_is_named_for_production_does_not_join_staging(tmp_path):
    files = {"staging/api.yaml": deployment(), "apps/maps.yaml": deployment("maps-prod", 8)}
    assert peaks(scan(tmp_path, files)) == {"prod": 40, "staging": 10}


def test_what_is_no_client_splits_nothing(tmp_path):
    cache = deployment("cache").partition("          env:")[0].replace("registry.example/app:1", "redis:7")
    files = {f"{name}/app.yaml": f"{deployment(name)}---\n{cache}" for name in ("mail", "shop")}
    assert peaks(scan(tmp_path, files)) == {"default": 20}


def test_var_files_that_name_other_services_add(tmp_path):
    files = {"main.tf": function("var.name", variables=("name", "limit"))}
    files |= {f"prod/{name}.tfvars": f'name = "{name}"\nlimit = {count}' for name, count in (("a", 7), ("b", 20))}
    assert peaks(scan(tmp_path, files)) == {"prod": 27}


def test_explain_names_the_rule(tmp_path):
    write(tmp_path, {"connguard.yaml": CONFIG, "prod/api.yaml": deployment(), "job.yaml": deployment("job")})
    assert "In prod, because its path" in run(tmp_path, "explain", "api").output
    assert "joins the nearest" in " ".join(run(tmp_path, "explain", "job").output.split())
