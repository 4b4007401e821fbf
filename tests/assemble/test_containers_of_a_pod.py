"""One container's sign of SQL does not hide that another of its pod may be a client too."""

import pytest
from support.layouts import peaks, said, scan

POD = """apiVersion: apps/v1
kind: Deployment
metadata: {{name: shop}}
spec:
  replicas: 2
  strategy: {{type: Recreate}}
  template:
    spec:
      initContainers: [{}]
      containers: [{}]
"""
CLIENT = """{name: small, image: registry.example/small:1, env: [
        {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: shop-env, key: URL}}}, {name: DB_POOL, value: "3"}]}"""


def unread(secret, image="registry.example/shop:1"):
    return f"{{name: app, image: '{image}', envFrom: [{{secretRef: {{name: {secret}}}}}]}}"


@pytest.mark.parametrize(
    ("first", "main"),
    [(CLIENT, unread("shop-env")), (CLIENT, unread("settings")), ("", f"{CLIENT}, {unread('shop-env')}")],
    ids=["its secret after it", "another secret after it", "its secret beside it"],
)
def test_a_container_with_unread_variables_may_be_a_client(tmp_path, first, main):
    scanned = scan(tmp_path, {"shop.yaml": POD.format(first, main)})
    assert (scanned["status"], peaks(scanned)) == ("incomplete", {"default": (6, None)})
    assert said(scanned, "unknown-pool").startswith("shop:")


@pytest.mark.parametrize("other", [unread("logging"), unread("shop-env", "nginx:1")])
def test_a_sidecar_with_nothing_to_show_for_it_is_none(tmp_path, other):
    scanned = scan(tmp_path, {"shop.yaml": POD.format("", f"{CLIENT}, {other}")})
    assert (scanned["status"], peaks(scanned)) == ("ok", {"default": 6})
