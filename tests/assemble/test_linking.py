from support import ends, named, report, rules, write
from support.manifests import container, deployment, pod, resource, stream

TWO = {
    "orders": {"max_connections": 200, "match": ["orders.*.example", "secret:orders-db"]},
    "ledger": {"max_connections": 200, "match": "ledger.internal"},
}


def at(host, name="w", replicas=4):
    return deployment(name, replicas, {"DATABASE_URL": f"postgres://app@{host}/app"})


def target(scanned, name="w"):
    (connection,) = named(scanned, "workload", name)["connections"]
    return connection["target"]


def test_match_by_host_and_by_secret(scan):
    secret = {"valueFrom": {"secretKeyRef": {"name": "orders-db", "key": "url"}}}
    scanned = scan(at("Ledger.Internal"), deployment("s", env={"DATABASE_URL": secret}), databases=TWO)
    assert (target(scanned), target(scanned, "s")) == ("ledger", "orders")


def test_an_external_name_service_is_followed(scan):
    alias = resource("Service", "db", spec={"type": "ExternalName", "externalName": "orders.eu.example"})
    assert target(scan(at("db.default.svc.cluster.local"), alias, databases=TWO)) == "orders"


def test_an_unmatched_host_is_a_database_of_its_own(scan):
    scanned = scan(at("other.internal"), databases=TWO)
    assert ends(named(scanned, "database", "other.internal")["max_connections"]) == (0, None)
    assert scanned["status"] == "incomplete"


def test_an_unlinked_client_may_load_each_database(scan):
    scanned = scan(deployment("w", 4), at("ledger.internal", "l"), databases=TWO)
    assert target(scanned) is None
    assert [ends(named(scanned, "database", name)["peak"]) for name in TWO] == [(0, 5), (5, 10)]
    assert scanned["status"] == "ok"


def test_the_only_database_is_assumed(scan):
    scanned = scan(deployment("w"), databases={"orders": TWO["orders"]})
    assert target(scanned) == "orders"
    assert "assumed-database" in rules(scanned)


def test_without_any_database_the_secret_names_one(scan):
    assert ends(named(scan(deployment("w", 4), databases={}), "database", "app-db")["peak"]) == (5, 5)


def test_a_primary_without_clients_is_a_gap_unless_ignored(scan):
    assert "no-client" in rules(scan(at("ledger.internal"), databases=TWO))
    assert scan(at("ledger.internal"), databases=TWO | {"orders": {"ignore": True}})["status"] == "ok"


def test_max_connections_puts_everyone_on_one_server(scan):
    scanned = scan(at("a.internal"), at("b.internal", "b"), databases={}, arguments=["--max-connections", "100"])
    (database,) = scanned["environments"][0]["databases"]
    assert (ends(database["peak"]), ends(database["budget"])) == ((10, 10), (69, 69))


def peaks(tmp_path, host, settings="", arguments=()):
    files = {f"{name}/app.yaml": stream(at(host, replicas=count)) for name, count in (("prod", 40), ("staging", 8))}
    write(tmp_path, files | {"connguard.yaml": f"databases: {{main: {{max_connections: 200{settings}}}}}"})
    return [env["databases"][0]["peak"]["low"] for env in report(tmp_path, *arguments)["environments"]]


def test_environments_add_up_only_on_a_shared_server(tmp_path):
    assert peaks(tmp_path, "postgres.data") == [50, 10]
    assert peaks(tmp_path, "pg.example.com") == [60, 60]
    assert peaks(tmp_path, "postgres.data", ", shared: true") == [60, 60]


def test_picking_one_environment_keeps_the_load_of_the_others(tmp_path):
    assert peaks(tmp_path, "pg.example.com", arguments=["--env", "staging"]) == [60]


def test_an_exporter_beside_a_server_is_not_its_missing_client(scan):
    server = {"name": "pg", "image": "postgres:17"}
    exporter = container("metrics", "postgres_exporter", {"DATABASE_URL": "postgres://localhost/app"})
    scanned = scan(deployment("pg", kind="StatefulSet", template=pod(server, exporter)), databases={})
    assert "no-client" in rules(scanned)


def test_a_host_behind_a_dns_record_beats_the_origin_of_the_password(tmp_path):
    terraform = """
        variable "zone" {}
        resource "aws_db_instance" "main" { engine = "postgres" }
        resource "aws_db_proxy" "front" { name = "front" }
        resource "aws_route53_record" "db" {
          name    = "db.${var.zone}"
          records = [aws_db_proxy.front.endpoint]
        }
        resource "aws_lambda_function" "w" {
          environment {
            variables = {
              DB_HOST       = aws_route53_record.db.name
              DB_SECRET_ARN = aws_db_instance.main.master_user_secret[0].secret_arn
            }
          }
        }
    """
    assert target(report(write(tmp_path, {"main.tf": terraform}))) == "aws_db_proxy.front"


def test_a_sidecar_tunnel_with_a_limit_bounds_its_pod(scan):
    tunnel = {"name": "proxy", "image": "cloud-sql-proxy:2", "args": ["--max-connections=6", "p:r:orders"]}
    app = container(env={"DATABASE_URL": "postgres://127.0.0.1/app", "DB_POOL": 20})
    assert ends(named(scan(deployment("w", 4, template=pod(app, tunnel))), "database", "main")["peak"]) == (30, 30)


def test_a_config_file_that_an_init_container_writes_leaves_the_ceiling_unknown(scan):
    mounts = [{"name": "conf", "mountPath": "/etc/mysql/conf.d"}]
    init = {"name": "tune", "image": "busybox", "args": ["tune > /etc/mysql/conf.d/my.cnf"], "volumeMounts": mounts}
    server = {"name": "db", "image": "mysql:8", "volumeMounts": mounts}
    template = pod(server, initContainers=[init], volumes=[{"name": "conf", "emptyDir": {}}])
    scanned = scan(deployment("db", kind="StatefulSet", template=template), databases={})
    assert ends(named(scanned, "database", "db")["max_connections"]) == (0, None)


def test_a_private_domain_is_not_a_namespace(scan):
    server = deployment(
        "pg", kind="StatefulSet", template=pod({"name": "pg", "image": "postgres:17"}, labels={"a": "b"})
    )
    scanned = scan(
        server, resource("Service", "db", spec={"selector": {"a": "b"}}), at("db.internal"), at("db", "near")
    )
    assert (target(scanned), target(scanned, "near")) == ("main", "StatefulSet/pg")
