"""Helm values in a repository that has no chart."""

from support import ends, named
from support.layouts import chart, said, scan

ENV = "env: {DATABASE_URL: 'postgres://db.internal/shop', DB_POOL: 4}"
COMPONENTS = {
    "deploy/values.yaml": f"api: {{image: api, {ENV}}}\nsite: {{image: site}}\n",
    "deploy/env/prod/values.yaml": "api: {autoscale: {maxReplicas: 9}}\nsite: {autoscale: {maxReplicas: 3}}\n",
    "deploy/env/dev/values.yaml": "api: {autoscale: {maxReplicas: 2}}\n",
}


def counts(scanned, environment):
    (found,) = (each for each in scanned["environments"] if each["name"] == environment)
    return {each["name"]: (ends(each["instances"]), bool(each["connections"])) for each in found["workloads"]}


def test_each_component_is_a_release_over_the_shared_file(tmp_path):
    scanned = scan(tmp_path, COMPONENTS)
    assert counts(scanned, "prod") == {"api": ((9, 9), True), "site": ((3, 3), False)}
    assert counts(scanned, "dev")["api"] == ((2, 2), True)
    assert not said(scanned, "orphan-values")


def test_a_configured_environment_takes_its_own_file(tmp_path):
    scanned = scan(tmp_path, COMPONENTS, config="environments: {prod: {paths: [deploy]}}\nexclude: [deploy/env/dev]")
    assert counts(scanned, "prod")["api"] == ((9, 9), True)
    assert not said(scanned, "orphan-values")


def test_variables_that_all_components_share_make_each_a_client(tmp_path):
    values = f"global: {{{ENV}}}\nweb: {{replicas: 2}}\njobs: {{replicas: 5}}\n"
    assert counts(scan(tmp_path, {"values-prod.yaml": values}), "prod") == {
        "jobs": ((5, None), True),
        "web": ((2, None), True),
    }


def test_a_shared_host_reaches_a_component_that_names_none(tmp_path):
    values = f"database: {{host: db.internal}}\nweb: {{replicas: 2, {ENV}}}\njobs: {{replicas: 5}}\n"
    assert counts(scan(tmp_path, {"values-prod.yaml": values}), "prod")["jobs"] == ((5, None), True)


def test_one_release_is_named_after_its_folder(tmp_path):
    values = f"replicaCount: 2\nautoscaling: {{maxReplicas: 7}}\n{ENV}\n"
    shop = named(scan(tmp_path, {"shop/helm/values-prod.yaml": values}), "workload", "shop")
    assert (ends(shop["instances"]), ends(shop["connections"][0]["pool"])) == ((7, 7), (4, 4))


def test_values_with_no_sign_of_sql_stay_a_gap(tmp_path):
    assert "values-prod.yaml" in said(scan(tmp_path, {"values-prod.yaml": "replicas: 9\n"}), "orphan-values")


def test_values_that_a_chart_in_the_repository_may_take_stay_a_gap(tmp_path):
    files = chart("charts/api") | {"live/prod/values.yaml": f"replicas: 9\n{ENV}\n"}
    assert "live/prod/values.yaml" in said(scan(tmp_path, files, "live"), "orphan-values")
