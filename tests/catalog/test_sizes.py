import pytest

from connguard.catalog.sizes import Sort, sort_of

KEYS = {
    Sort.INSTANCES: "replicas replicaCount desired_count --desired-count DesiredCount API_REPLICAS replicas.prod "
    "spec.parallelism group.web.count redis-sync.replicas numberOfInstances variable.task_count.default",
    Sort.MAXIMUM: "maxReplicas MAXREPLICAS --max-instances autoscaling.max max_capacity ecs_max_count max_size "
    "autoscaling.knative.dev/maxScale maxReplicaCount reserved_concurrent_executions replicas.max max_task_count",
    Sort.MINIMUM: "minReplicas --min-instances min_machines_running scaling.min",
    Sort.SURGE: "rollingUpdate.maxSurge deployment_maximum_percent",
    Sort.PROCESSES: "WEB_CONCURRENCY --workers gunicorn.workers RETRY_WORKERS pm.max_children numprocs workerCount",
    Sort.THREADS: "RAILS_MAX_THREADS --threads threadPoolSize HTTP_THREADS",
    Sort.PROCESSES | Sort.THREADS: "--concurrency SIDEKIQ_CONCURRENCY",
    Sort.POOL: "DB_POOL production.pool pool.max spring.datasource.hikari.maximum-pool-size SetMaxOpenConns "
    "env.DB_POOL_SIZE.value connectionLimit PGBOUNCER_DEFAULT_POOL_SIZE DB_MAX_CONNECTIONS REST_API_DB_POOL_SIZE",
    Sort.OVERFLOW: "max_overflow SQLALCHEMY_MAX_OVERFLOW",
    Sort.CEILING: "postgresql.parameters.max_connections max_client_conn "
    "serverlessv2_scaling_configuration.max_capacity",
    Sort.POOL | Sort.CEILING: "max_connections database.maxConnections",
    Sort.INSTANCE_CLASS: "instance_class DBInstanceClass settings.tier sku_name",
    Sort.SWITCH: "autoscaling.enabled pgbouncer.enabled enable_autoscaling pool_mode",
    Sort.NONE: "port containerPort image.tag resources.limits.memory pool_timeout pool.timeout DB_POOL_RECYCLE "
    "max_retries retry_count WORKERS_TIMEOUT workers.port REDIS_POOL_SIZE redis.pool.max redis.replica.replicaCount "
    "MONGO_MAX_POOL_SIZE HTTP_MAX_CONNECTIONS http.max_connections innodb_buffer_pool_size DB_MIN_POOL_SIZE "
    "max_idle_conns revisionHistoryLimit batch_size max_upload_size max_retry_count max_tasks_per_child value 0",
}


@pytest.mark.parametrize(("key", "sort"), [(key, sort) for sort, keys in KEYS.items() for key in keys.split()])
def test_a_key_has_its_sort_in_any_spelling(key, sort):
    assert sort_of(key) == sort
    assert sort_of(*key.split(".")) == sort
