"""A workload whose secret cannot be read, and what lies around it."""

import pytest
from support import named, report, write

BOT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: bot}
spec: {template: {spec: {containers: [{name: bot, image: acme/bot, envFrom: [{secretRef: {name: bot-env}}]}]}}}
"""
SERVER = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: NAME}\nspec: {instances: 1}"


@pytest.mark.parametrize(
    ("files", "is_client"),
    [
        ({"bot/README.md": "`bot-env` holds BOT_TOKEN and DATABASE_URL."}, True),
        ({"bot/README.md": "`bot-env` holds BOT_TOKEN and REDIS_URL."}, False),
        ({"bot/README.md": "`site-env` holds DATABASE_URL."}, False),
        ({"db.yaml": SERVER.replace("NAME", "bot-db")}, True),
        ({"db.yaml": SERVER.replace("NAME", "site-db")}, False),
    ],
)
def test_a_readme_or_a_server_of_its_name_makes_it_a_client(tmp_path, files, is_client):
    scanned = report(write(tmp_path, {"bot/app.yaml": BOT, **files}))
    assert bool(named(scanned, "workload", "bot")["connections"]) == is_client
