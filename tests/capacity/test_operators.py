import pytest
from support import ends, named
from support.databases import client, resource, secret_key


def cnpg(kind, name, **spec):
    return resource("postgresql.cnpg.io/v1", kind, name, spec)


def zalando(**spec):
    return resource("acid.zalan.do/v1", "postgresql", "db", spec)


def crunchy(**spec):
    return resource("postgres-operator.crunchydata.com/v1beta1", "PostgresCluster", "db", spec)


def figure(scanned, key, name="db"):
    return ends(named(scanned, "database", name)[key])


def limit(number):
    return {"parameters": {"max_connections": number}}


@pytest.mark.parametrize(
    ("cluster", "expected"),
    [
        (cnpg("Cluster", "db"), (100, 100)),
        (cnpg("Cluster", "db", postgresql=limit("lots")), (0, None)),
        (zalando(postgresql=limit("250")), (250, 250)),
        (zalando(resources={"limits": {"memory": "6Gi"}}), (204, 204)),
        (zalando(resources={"limits": {"memory": "500M"}}), (100, 100)),
        (zalando(), (100, 1000)),
        (crunchy(patroni={"dynamicConfiguration": {"postgresql": limit(200)}}), (200, 200)),
        (crunchy(patroni={"dynamicConfiguration": {"postgresql": limit(200)}}, config=limit(150)), (150, 150)),
    ],
)
def test_ceiling(kubernetes, cluster, expected):
    assert figure(kubernetes(cluster), "max_connections") == expected


@pytest.mark.parametrize(
    ("cluster", "url", "on_the_primary"),
    [
        (cnpg("Cluster", "db", instances=3), "postgres://db-r/app", 7),
        (cnpg("Cluster", "db", instances=3), "postgres://db-ro/app", 0),
        (cnpg("Cluster", "db", instances=3), secret_key("db-app", "uri"), 7),
        (zalando(numberOfInstances=2), "postgres://db.default.svc/app", 7),
        (zalando(numberOfInstances=2), "postgres://db-repl/app", 0),
        (crunchy(instances=[{"replicas": 2}]), "postgres://db-ha/app", 7),
        (crunchy(instances=[{}, {}]), "postgres://db-replicas/app", 0),
        (crunchy(users=[{"name": "api", "databases": ["app"]}]), secret_key("db-pguser-api", "jdbc-uri"), 7),
    ],
)
def test_services_and_generated_secrets(kubernetes, cluster, url, on_the_primary):
    scanned = kubernetes(cluster, client("api", url, 7))
    assert figure(scanned, "peak") == (on_the_primary, on_the_primary)
    assert named(scanned, "workload", "api")["connections"][0]["target"].startswith(
        named(scanned, "database", "db")["id"]
    )


@pytest.mark.parametrize(("strategy", "peak"), [({}, 36), ({"type": "Recreate"}, 24)])
def test_a_cloudnative_pg_pooler_caps_each_pod(kubernetes, strategy, peak):
    settings = {"parameters": {"max_db_connections": "12", "max_client_conn": "400"}}
    pooler = cnpg(
        "Pooler", "pool", cluster={"name": "db"}, instances=2, pgbouncer=settings, deploymentStrategy=strategy
    )
    scanned = kubernetes(cnpg("Cluster", "db"), pooler, client("api", "postgres://app@pool/app"))
    assert (figure(scanned, "steady"), figure(scanned, "peak")) == ((24, 24), (peak, peak))
    assert ends(named(scanned, "pooler", "pool")["client_limit"]) == (800, 800)


@pytest.mark.parametrize(("users", "steady"), [("a", 44), ("ab", 60)])
def test_zalando_splits_its_cap_across_pods(kubernetes, users, steady):
    clients = [client(user, f"postgres://{user}@db-pooler/app") for user in users]
    assert figure(kubernetes(zalando(enableConnectionPooler=True), *clients), "steady") == (steady, steady)


def test_crunchy_s_secret_leads_through_its_pgbouncer(kubernetes):
    config = {"global": {"default_pool_size": "9"}, "databases": {"db": "host=db-primary max_db_connections=8"}}
    scanned = kubernetes(
        crunchy(proxy={"pgBouncer": {"config": config}}), client("api", secret_key("db-pguser-db", "pgbouncer-uri"))
    )
    assert figure(scanned, "steady") == (8, 8)
