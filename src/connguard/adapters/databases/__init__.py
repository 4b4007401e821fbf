"""Managed and operator-run databases and poolers."""

KINDS = {
    "postgresql.cnpg.io/Cluster": "cloudnative_pg:cluster",
    "postgresql.cnpg.io/Pooler": "cloudnative_pg:pooler",
    "postgresql.k8s.enterprisedb.io/Cluster": "cloudnative_pg:cluster",
    "postgresql.k8s.enterprisedb.io/Pooler": "cloudnative_pg:pooler",
    "acid.zalan.do/postgresql": "zalando:cluster",
    "postgres-operator.crunchydata.com/PostgresCluster": "crunchy:cluster",
    "postgresql.cnpg.io/Database": "logins:of_object",
    "postgresql.sql.crossplane.io/Database": "logins:of_object",
    "postgresql.sql.crossplane.io/Role": "logins:of_object",
}

TYPES = {
    "aws_db_instance": "rds:instance",
    "aws_rds_cluster": "aurora:cluster",
    "aws_rds_cluster_instance": "aurora:member",
    "aws_rds_cluster_endpoint": "aurora:custom_endpoint",
    "aws_db_proxy": "rds_proxy:proxy",
    "google_sql_database_instance": "cloud_sql:instance",
    "google_alloydb_instance": "alloydb:instance",
    "azurerm_postgresql_flexible_server": "azure:server",
    "azurerm_mysql_flexible_server": "azure:server",
    "data.aws_db_instance": "lookups:rds_instance",
    "data.aws_rds_cluster": "lookups:rds_cluster",
    "data.aws_db_proxy": "lookups:rds_proxy",
    "data.google_sql_database_instance": "lookups:cloud_sql_instance",
    "data.azurerm_postgresql_flexible_server": "lookups:azure_server",
    "data.azurerm_mysql_flexible_server": "lookups:azure_server",
    "google_sql_database": "lookups:cloud_sql_part",
    "google_sql_user": "lookups:cloud_sql_part",
    "postgresql_role": "logins:of_resource",
    "postgresql_database": "logins:of_resource",
    "mysql_user": "logins:of_resource",
    "yandex_mdb_postgresql_user": "logins:of_resource",
}
