"""Files that are encrypted, or only point at their content."""

import pytest
from support.layouts import chart, deployment, function, said, scan

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"


WITHHELD = [
    (POINTER, "Git LFS"),
    (b"\0GITCRYPT\0\x9c\x01", "encrypted"),
    ("$ANSIBLE_VAULT;1.1;AES256\n6162", "encrypted"),
]


@pytest.mark.parametrize(("content", "cause"), WITHHELD)
@pytest.mark.parametrize("path", ["k8s/worker.yaml", "other/deployment.yml", "tf/big.tfvars", "tf/prod.tfvars"])
def test_a_deployment_file_whose_content_is_withheld_is_a_gap(tmp_path, path, content, cause):
    root = function(variables=()) + 'variable "limit" { default = 3 }'
    scanned = scan(tmp_path, {"k8s/api.yaml": deployment(), "tf/main.tf": root, path: content})
    assert scanned["status"] == "incomplete"
    assert cause in said(scanned, "unreadable-file")


@pytest.mark.parametrize("content", [content for content, _ in WITHHELD])
def test_withheld_values_are_a_gap(tmp_path, content):
    assert scan(tmp_path, chart() | {"chart/values-prod.yaml": content})["status"] == "incomplete"


@pytest.mark.parametrize("content", [content for content, _ in WITHHELD])
def test_withheld_secrets_and_data_are_no_gap(tmp_path, content):
    files = dict.fromkeys(["k8s/secrets.yaml", "k8s/tls.yaml", "k8s/places.json", "data/places.yaml"], content)
    assert scan(tmp_path, files | {"k8s/api.yaml": deployment()})["status"] == "ok"


@pytest.mark.parametrize(("body", "status"), [("spec: {maxReplicas: '%s'}", "incomplete"), ("data: {url: '%s'}", "ok")])
def test_a_manifest_whose_kind_is_encrypted_is_a_gap_unless_a_secret(tmp_path, body, status):
    sealed = "ENC[AES256_GCM,data:YQ==,type:str]"
    manifest = f"apiVersion: {sealed}\nkind: {sealed}\n{body % sealed}\nsops: {{version: 3.9.0}}\n"
    assert scan(tmp_path, {"api.yaml": deployment(), "other.yaml": manifest})["status"] == status
