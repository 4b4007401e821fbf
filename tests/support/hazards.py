"""An application behind a pooler, and the hazards that a scan of it reports."""

from support import report, write
from support.databases import deployment, manifests, service

POOLED, DIRECT = "postgres://app@pool:6432/app", "postgres://app@db.internal/app"
RULES = ("session-state", "prepared-statements", "pinned-proxy")
CONFIG = "databases: {main: {max_connections: 200}}\n"


def behind_pgbouncer(files, env=None, version="1.18.0", mode="transaction", ini=None, **fields):
    settings = {"POSTGRESQL_HOST": "db.internal", "PGBOUNCER_DATABASE": "app", "PGBOUNCER_POOL_MODE": mode}
    pooler = (
        deployment("pool", f"edoburu/pgbouncer:{version}", files={"/etc/pgbouncer/pgbouncer.ini": ini})
        if ini
        else deployment("pool", f"bitnami/pgbouncer:{version}", env=settings)
    )
    return behind(pooler, files, env, **fields)


def behind(pooler, files, env=None, image="registry.example/shop:1", **fields):
    shop = deployment("shop", image, env=env or {"DATABASE_URL": POOLED}, **fields)
    built = {"Dockerfile": "FROM scratch\nCOPY . .\n"} if files else {}
    return {"k8s/all.yaml": manifests(pooler, service("pool"), shop), "connguard.yaml": CONFIG, **built, **files}


def behind_rds_proxy(files, engine="postgres", pool_config=""):
    terraform = f"""
        resource "aws_db_instance" "main" {{
          identifier     = "main"
          engine         = "{engine}"
          instance_class = "db.m6g.large"
        }}
        resource "aws_db_proxy" "front" {{ name = "front" }}
        resource "aws_db_proxy_default_target_group" "front" {{
          db_proxy_name = aws_db_proxy.front.name
          connection_pool_config {{
            max_connections_percent = 10
            {pool_config}
          }}
        }}
        resource "aws_db_proxy_target" "front" {{
          db_proxy_name          = aws_db_proxy.front.name
          db_instance_identifier = aws_db_instance.main.identifier
        }}
        resource "aws_lambda_function" "shop" {{
          function_name                  = "shop"
          handler                        = "main.handler"
          reserved_concurrent_executions = 500
          environment {{ variables = {{ DB_HOST = aws_db_proxy.front.endpoint }} }}
        }}
        """
    return {"main.tf": terraform, "connguard.yaml": "workloads: {shop: {source: .}}\n", **files}


def findings(root, files):
    return [each for each in report(write(root, files))["findings"] if each["rule"] in RULES]


def found(root, files):
    """Each as "rule file:line", with a question mark if it is only advice."""
    return [
        f"{each['rule']} {each['file']}:{each['line']}" + "?" * (each["level"] == "note")
        for each in findings(root, files)
    ]


def marked(files):
    """What `found` should give, from the comments that end in a rule's name."""
    return [
        f"{rule} {name}:{number}{doubt}"
        for name, text in files.items()
        for number, line in enumerate(text.lstrip("\n").split("\n"), 1)
        for rule in RULES
        for doubt in ("", "?")
        if line.endswith(f" {rule}{doubt}")
    ]
