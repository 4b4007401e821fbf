"""Files and folders that look like units, and whether they are."""

import pytest
from support import require
from support.layouts import deployment, function, peaks, said, scan


@pytest.mark.parametrize(
    ("command", "peak"),
    [
        ("kubectl apply -k k8s", 10),
        ("kubectl delete -f k8s/extra/mailer.yaml # and apply the rest", 10),
        ("kubectl apply -f k8s/extra/mailer.yaml", 25),
        ("kubectl apply -f k8s/extra/", 25),
        ("kubectl apply --filename=k8s/extra/*.yaml", 25),
        ("envsubst < k8s/extra/mailer.yaml | kubectl apply -f -", 25),
    ],
)
def test_a_manifest_below_a_kustomization_counts_if_a_command_applies_it(tmp_path, command, peak):
    require("kustomize")
    files = {
        "k8s/kustomization.yaml": "resources: [api.yaml]\n",
        "k8s/api.yaml": deployment(),
        "k8s/extra/mailer.yaml": deployment("mailer", 3),
        "deploy.sh": f"{command}\n",
    }
    assert peaks(scan(tmp_path, files)) == {"default": peak}


@pytest.mark.parametrize(("beside", "peak"), [({}, 4), ({"templates/new/terraform.tfvars": 'url = "x"\n'}, 34)])
def test_a_root_to_copy_is_not_added_to_production(tmp_path, beside, peak):
    files = {"envs/prod/main.tf": function(concurrency=4), "templates/new/main.tf": function('"other"', 30), **beside}
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": peak}
    assert ("templates/new" in said(scanned, "left-out")) == (not beside)


def test_manifests_that_unit_tests_read_are_skipped(tmp_path):
    assert peaks(scan(tmp_path, {"api.yaml": deployment(), "unittests/many.yaml": deployment("x")})) == {"default": 10}


@pytest.mark.parametrize(("name", "status"), [("mail/welcome.tpl", "ok"), ("k8s/worker.yaml.tpl", "incomplete")])
def test_a_dangling_template_is_a_gap_only_if_it_may_be_a_manifest(tmp_path, name, status):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).symlink_to("absent")
    assert scan(tmp_path, {"api.yaml": deployment()})["status"] == status


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("kubectl apply -k k8s/base", {"prod": 100, "dev": 5}),
        ("kubectl --context staging apply -k k8s/base", {"staging": 100, "dev": 5}),
        ("kubectl --context dev apply -k k8s/base", {"dev": 5}),
        ("kubectl diff -k k8s/base # before apply", {"dev": 5}),
    ],
)
def test_a_base_that_a_command_applies_is_judged(tmp_path, command, expected):
    require("kustomize")
    files = {
        "k8s/base/kustomization.yaml": "resources: [api.yaml]\n",
        "k8s/base/api.yaml": deployment(replicas=20),
        "k8s/dev/kustomization.yaml": "resources: [../base]\nreplicas: [{name: api, count: 1}]\n",
        "deploy.sh": f"{command}\n",
    }
    assert peaks(scan(tmp_path, files)) == expected


def test_a_root_that_runs_nothing_neither_makes_nor_splits_an_environment(tmp_path):
    zones = 'variable "zone" {}\nmodule "dns" {\n  source = "acme/dns/aws"\n  zone = var.zone\n}\n'
    var_files = {f"dns/{name}.tfvars": f'zone = "{name}"\n' for name in ("shop_prod", "blog_prod", "shop_pentest")}
    assert peaks(scan(tmp_path, {"prod/api.yaml": deployment(), "dns/main.tf": zones, **var_files})) == {"prod": 10}
