"""One private address, or one pooler, in two environments."""

import pytest
from support.layouts import deployment, peaks, said, scan

URL = "- {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: db, key: url}}}"
LITERAL = '- {name: DATABASE_URL, value: "postgres://app@10.0.0.7/app"}'
NAME_IN_A_SECRET = """- {name: DB_HOST, value: 10.0.0.7}
            - {name: DB_NAME, valueFrom: {secretKeyRef: {name: db, key: name}}}
            - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}"""


def client(name, replicas, image="app", connection=LITERAL):
    return deployment(name, replicas).replace(URL, connection).replace("example/app", f"example/{image}")


@pytest.mark.parametrize("other", [client("api", 20, "api-debug"), client("api-staging", 20)])
def test_two_copies_of_an_application_with_one_login_are_taken_to_have_a_server_each(tmp_path, other):
    scanned = scan(tmp_path, {"prod/app.yaml": client("api", 20), "staging/app.yaml": other})
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 100, "staging": 100})
    assert "10.0.0.7 is another server in staging than in prod" in said(scanned, "unknown-sharing")


@pytest.mark.parametrize(
    ("prod", "staging"),
    [
        (client("api", 20), client("reports", 20, "reports")),
        (client("api", 20), client("api", 20, connection=LITERAL.replace("app@", "trial@"))),
        (client("api", 20, connection=NAME_IN_A_SECRET),) * 2,
    ],
    ids=["other applications", "other users", "an unread database name"],
)
def test_otherwise_one_private_address_may_be_one_server(tmp_path, prod, staging):
    files = {"prod/app.yaml": prod, "staging/app.yaml": staging}
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)["prod"]) == ("incomplete", (100, 200))
    apart = scan(tmp_path, files | {"connguard.yaml": "databases: {main: {max_connections: 200, shared: false}}"})
    assert (apart["status"], said(apart, "unknown-sharing")) == ("ok", "")


@pytest.mark.parametrize(("folders", "peak"), [(["common"], 30 + 10 + 10), (["prod", "staging"], 2 * 30 + 10 + 10)])
def test_a_pooler_counts_once_on_a_shared_server_if_its_clients_do(tmp_path, folders, peak):
    config = """
databases: {main: {max_connections: 200, shared: true}}
poolers: {bouncer: {database: main, match: [bouncer], server_connections: 30}}
"""
    pooled = client("jobs", 20, "jobs", LITERAL.replace("10.0.0.7", "bouncer"))
    files = {f"{each}/api.yaml": client("api", 2) for each in ("prod", "staging")}
    files |= {f"{each}/jobs.yaml": pooled for each in folders}
    assert peaks(scan(tmp_path, files | {"connguard.yaml": config})) == {"prod": peak, "staging": peak}
