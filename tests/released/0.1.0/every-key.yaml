databases:
  orders:
    max_connections: "200"
    engine: PostgreSQL
    match: [orders.internal, orders-db]
    reserved: 3
    admin: 5
    headroom: 10%
    shared: true
    others: {reports: 7}
    quotas:
      web: {workloads: [api], limit: 500}
    accept: {peak: 900, reason: A larger server is ordered, until: "2999-01-01"}
    reason: Read from the console
  stock: {instance_class: db.r6g.large, engine: aurora-mysql}
  legacy: {ignore: true, reason: Another team's}
workloads:
  api:
    database: orders
    pool: {env: DB_POOL, times: 2}
    processes: {file: app.toml, key: web.workers}
    extra: 1
    reason: Two pools
  worker:
    database: [bouncer]
    pool: [2, {file: app.toml, pattern: 'pool = (\d+)'}]
    instances: 3
    peak_instances: 4
    source: k8s
poolers:
  bouncer:
    database: orders
    match: bouncer.internal
    instances: 2
    peak_instances: 3
    server_connections: 10
    client_connections: 100
    mode: transaction
    reason: Runs on a VM
rollouts: all
exclude: [old/**]
nodes: 5
node_cpus: 4
lambda_account_limit: 1000
mute: [drift]
fail_on: over
environments:
  prod:
    paths: [k8s, infra]
    var_files: [infra/prod.tfvars]
    vars: {size: 2}
    workspace: prod
    env: {REGION: eu}
    rollouts: 50%
    fail_on: incomplete
    databases:
      orders: {max_connections: 300}
  staging:
    helm:
      - {chart: chart, release: shop, namespace: staging, values: [chart/values.yaml], set: {replicas: 1}}
