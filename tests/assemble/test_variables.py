from base64 import b64encode

import pytest
from support import ends, named, write
from support.manifests import container, deployment, pod, resource


def config_map(name, namespace=None, **data):
    return resource("ConfigMap", name, namespace=namespace, data=data)


def key_of(name, key="size", **more):
    return {"valueFrom": {"configMapKeyRef": {"name": name, "key": key, **more}}}


def maps(*names, **more):
    return [{"configMapRef": {"name": name}, **more} for name in names]


STORES = [
    config_map("low", DB_POOL="3", size="4", POOL="6"),
    config_map("high", DB_POOL="9"),
    config_map("low", "elsewhere", DB_POOL="77"),
    resource("Secret", "coded", data={"DB_POOL": b64encode(b"12\n").decode()}),
    resource("Secret", "both", data={"DB_POOL": "Mg=="}, stringData={"DB_POOL": "13"}),
    resource("Secret", "sops", stringData={"DB_POOL": "ENC[AES256_GCM,data:Nw==]"}),
]
UNKNOWN = (1, None)

CASES = {
    "the later source wins": (maps("low", "high"), {}, (9, 9)),
    "env beats every source": (maps("high"), {"DB_POOL": 2}, (2, 2)),
    "one key": ([], {"DB_POOL": key_of("low")}, (4, 4)),
    "prefix": (maps("low", prefix="DB_"), {"DB_DB_POOL": 6}, (6, 12)),
    "base64": ([{"secretRef": {"name": "coded"}}], {}, (12, 12)),
    "stringData beats data": ([{"secretRef": {"name": "both"}}], {}, (13, 13)),
    "encrypted": ([{"secretRef": {"name": "sops"}}], {}, UNKNOWN),
    "an optional missing key keeps the earlier value": (
        maps("high"),
        {"DB_POOL": key_of("low", "no", optional=True)},
        (9, 9),
    ),
    "a required missing key": (maps("high"), {"DB_POOL": key_of("low", "no")}, UNKNOWN),
    "a later ConfigMap that is not there": (maps("high", "absent"), {}, UNKNOWN),
    "an earlier ConfigMap that is not there": (maps("absent", "high"), {}, (9, 9)),
    "expansion": (maps("low"), {"DB_POOL": "$(size)"}, (4, 4)),
    "escaped expansion": (maps("low"), {"DB_POOL": "$$(size)"}, UNKNOWN),
}


@pytest.mark.parametrize(("sources", "env", "pool"), CASES.values(), ids=CASES)
def test_precedence(scan, sources, env, pool):
    app = container(env={"DB_POOL": None} | env, envFrom=sources)
    (connection,) = named(scan(deployment("w", template=pod(app)), *STORES), "workload", "w")["connections"]
    assert ends(connection["per_instance"]) == pool


def test_a_number_is_no_connection_string(scan):
    scanned = scan(deployment("api", 4, {"POOLER_MAX_CLIENT_CONN": 900, "PGBOUNCER_MAX_CLIENT_CONN": 900}))
    assert ends(named(scanned, "database", "main")["peak"]) == (5, 5)


def test_variables_that_cannot_be_read_at_all_are_a_gap(scan):
    misshapen = {"name": "app", "image": "shop/mail:1", "env": {"DB_HOST": "db.internal"}}
    assert scan(deployment("api"), deployment("mail", template=pod(misshapen)))["status"] == "incomplete"


def test_a_products_stray_variable_does_not_hide_the_pool_variable(scan):
    scanned = scan(deployment("api", 4, {"DB_POOL": 3, "ZITADEL_DATABASE_POSTGRES_MAXIDLECONNS": 50}))
    assert ends(named(scanned, "database", "main")["peak"]) == (15, 15)


def test_a_misspelt_hikari_variable_does_not_lower_the_default(scan):
    env = {"DATABASE_URL": None, "DB_POOL": None, "SPRING_DATASOURCE_URL": "jdbc:postgresql://db/app"}
    scanned = scan(deployment("api", 4, env | {"SPRING_DATASOURCE_HIKARI_MAX_POOL_SIZE": 3}))
    assert ends(named(scanned, "database", "main")["peak"]) == (50, None)


@pytest.mark.parametrize(("env", "peak"), [({}, (15, None)), ({"WEB_CONCURRENCY": 2}, (30, 30))])
def test_source_that_forks_is_not_taken_for_one_process(scan, tmp_path, env, peak):
    code = "const { Pool } = require('pg')\nif (isPrimary) cpus().map(() => cluster.fork())\nnew Pool({ max: 3 })"
    write(tmp_path, {"Dockerfile": "FROM node", "package.json": '{"dependencies": {"pg": "8"}}', "main.js": code})
    assert ends(named(scan(deployment("api", 4, {"DB_POOL": None} | env)), "database", "main")["peak"]) == peak


def test_a_deployed_rails_application_takes_the_production_settings(scan, tmp_path):
    stages = "development: {adapter: postgresql, pool: 99}\nproduction: {adapter: postgresql, pool: 3}"
    write(tmp_path, {"Dockerfile": "FROM ruby", "Gemfile": "gem 'rails'\ngem 'pg'", "config/database.yml": stages})
    assert ends(named(scan(deployment("api", 4, {"DB_POOL": None})), "database", "main")["peak"]) == (15, 15)
