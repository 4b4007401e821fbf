"""Data sources and small resources through which a reference reaches a server."""

from collections.abc import Iterator

from connguard.adapters.databases.azure import hosts
from connguard.adapters.terraform.resource_names import leading, named, pointing
from connguard.model.address import CLOUD_SQL, RDS
from connguard.model.facts import Fact
from connguard.terraform.interface import Resource, Root


def rds_instance(resource: Resource, root: Root) -> Iterator[Fact]:
    yield leading((resource.at(),), resource, pointing(RDS, resource.body.child("db_instance_identifier")))


def rds_cluster(resource: Resource, root: Root) -> Iterator[Fact]:
    name = resource.body.child("cluster_identifier")
    yield leading((resource.at(),), resource, pointing(RDS, name))
    readers = tuple(ref._replace(key="reader_endpoint") if ref.kind == resource.at().kind else ref for ref in name.refs)
    yield leading((resource.at("reader_endpoint"),), resource, (*named(RDS, name, "reader"), *readers))


def rds_proxy(resource: Resource, root: Root) -> Iterator[Fact]:
    name = resource.body.child("name")
    yield leading((resource.at(),), resource, (*named(RDS, name, "proxy"), *name.refs))


def cloud_sql_instance(resource: Resource, root: Root) -> Iterator[Fact]:
    yield leading((resource.at(),), resource, pointing(CLOUD_SQL, resource.body.child("name")))


def cloud_sql_part(resource: Resource, root: Root) -> Iterator[Fact]:
    yield leading((resource.at(),), resource, pointing(CLOUD_SQL, resource.body.child("instance")))


def azure_server(resource: Resource, root: Root) -> Iterator[Fact]:
    yield leading((resource.at(),), resource, (*hosts(resource), *resource.body.child("name").refs))
