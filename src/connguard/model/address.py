"""Names by which one part of a deployment refers to another."""

from typing import NamedTuple

RESOURCE = "resource"  # a Terraform or CloudFormation resource by id; key: the attribute
HOST = "host"  # a DNS name or an IP address, in lower case
SERVICE = "Service"  # scope: the namespace
CONFIG_MAP = "ConfigMap"  # scope: the namespace; key: the entry
KUBERNETES_SECRET = "Secret"  # scope: the namespace; key: the entry
CLOUD_SECRET = "secret"  # an SSM parameter, or a Secrets Manager or Secret Manager secret; key: a JSON field
CLOUD_SQL = "cloud-sql"  # an instance name, without project and region
RDS = "rds"  # an instance, cluster or proxy identifier
ALLOYDB = "alloydb"  # an instance id; scope: its cluster, when known
EXPORT = "export"  # of a CloudFormation stack

LOCAL_HOSTS = frozenset(("localhost", "127.0.0.1", "::1", "[::1]", "0.0.0.0"))


class Address(NamedTuple):
    """Kubernetes objects use their own kind. An empty scope or key is "not said" and matches any other."""

    kind: str
    name: str
    scope: str = ""
    key: str = ""

    @property
    def is_secret(self) -> bool:
        return self.kind in (KUBERNETES_SECRET, CLOUD_SECRET)


DASHBOARD = Address("settings", "outside")  # of variables that no file stands for
