"""Sizes in files that no reader follows. In each text, @ is the number that the change edits."""

import json

import pytest
from support import git, require, run
from support.shop import CONFIG, change, compared, service, shop

DECLARED = CONFIG + "workloads:\n  billing: {instances: 2, pool: 3}\n"
GO = 'package db\nimport "database/sql"\n'
RESIZE = "aws rds modify-db-instance --db-instance-identifier orders \\\n  --db-instance-class %s\n"
SERVER = 'module "db" {\n  source = "acme/db/aws"\n  engine = "aurora-postgresql"\n  allocated_storage = 9\n  %s\n}\n'
WORKFLOW = "name: Go\n%s\njobs:\n  check:\n    %s\n  ship:\n    %s\n    steps: [{run: ./deploy}]\n"
SHRINKS = [
    ('size = "large"', 'size = "small"'),
    ('plan = "business-16"', 'plan = "startup-4"'),
    ("max_capacity = 16", "max_capacity = 1"),
    ("max_connections = 900", "max_connections = 300"),
]
SET_CEILING = [
    "gcloud sql instances patch orders --database-flags=max_connections=%d\n",
    "aws rds modify-db-parameter-group --parameters ParameterName=max_connections,ParameterValue=%d\n",
    "az postgres flexible-server parameter set --name max_connections --value %d\n",
]

SIZES = [
    ("billing/app.desc.yml", "app: billing\nscale:\n  min: 1\n  max: @\n"),
    ("billing/app.desc.yml", "cpu: 1\nvars:\n- name: DB_POOL\n  value: '@'\n"),
    ("billing/app.desc.yml", "cpu: 1\nvars: [{name: DB_POOL, value: @}]\n"),
    ("billing/app.desc.yml", "cpu: 1\nargs:\n  - --workers\n  - '@'\n"),
    ("billing/app.desc.yml", "cpu: 1\ncount:\n  range: 1-@\n"),
    ("billing/sizes.gotmpl", "{{- if .big }}\nreplicaCount:\n  backend: 2\n  web: @\n{{- end }}\n"),
    ("billing/sizes.gotmpl", 'maxReplicas: {{ if eq .E "a" }} 1 {{ else if eq .E "b" }} 2 {{ else }} @ {{ end }}'),
    ("billing/sizes.j2", "replicas: {{ billing_n | default(@) }}\n"),
    ("billing/patch.json", '[\n {\n  "op": "replace",\n  "path": "/spec/replicas",\n  "value": @\n }\n]\n'),
    ("billing/service.json", '{"name":"billing","scaling":{"maxInstances":@,"port":80}}'),
    ("billing/service.toml", 'name = "billing"\n[database.pool]\nmax = @\n'),
    ("billing/service.cue", "service: billing: {\n\treplicas: @\n}\n"),
    ("billing/service.hcl", 'group "web" {\n  count = @\n  cpu = 100\n}\n'),
    ("billing/context.xml", '<Resource type="javax.sql.DataSource" maxActive="@" />\n'),
    ("billing/beans.xml", '<bean>\n <property name="maximumPoolSize" value="@"/>\n</bean>\n'),
    ("billing/pool.xml", "<datasource>\n <max-pool-size>@</max-pool-size>\n</datasource>\n"),
    ("billing/app.properties", "spring.datasource.hikari.maximum-pool-size=${POOL:@}\n"),
    ("billing/appsettings.json", '{\n "Db": "Host=db;Maximum Pool Size=@;Timeout=5"\n}\n'),
    ("billing/database.yml", "production:\n  pool: <%= ENV.fetch('SIZE') { @ } %>\n"),
    ("billing/production.env", "export WEB_CONCURRENCY=@\n"),
    ("billing/run.sh", "exec gunicorn -b :80 -w ${N:-@} app:app\n"),
    ("billing/run.sh", 'CMD ["celery", "worker", "-c", "@"]\n'),
    ("billing/run.sh", "shipit billing \\\n  --memory 512 \\\n  --max-instances @ \\\n  --port 80\n"),
    ("billing/run.sh", "heroku ps:scale web=1 jobs=@\n"),
    ("billing/puma.rb", "threads 1, @\n"),
    ("billing/puma.rb", "workers Integer(ENV['N'] || @)\n"),
    ("billing/gunicorn.conf.py", "workers = cpu_count() * @ + 1\n"),
    ("billing/db.go", GO + "func open() {\n\tdb.SetMaxOpenConns(@)\n}\n"),
    ("billing/db.go", GO + "const limit = @\nfunc open() {\n\tdb.SetMaxOpenConns(limit)\n}\n"),
    ("billing/limits.go", "package db\nconst (\n\tmaxConns int32 = @\n)\n"),
    ("billing/config.go", 'package c\ntype C struct {\n\tN int `env:"DB_MAX_CONNS" default:"@"`\n}\n'),
    ("billing/db.ts", 'import pg from "pg";\nconst main = new pg.Pool({\n  ...rest,\n  max: @,\n});\n'),
    ("billing/db.ts", 'import postgres from "postgres";\nexport const sql = postgres(url, { max: big ? @ : 1 });\n'),
    ("billing/db.ts", "const url = `postgres://${host}/app?connection_limit=@&pool_timeout=10`;\n"),
    ("billing/settings.py", "class Settings(Base):\n    db_pool_size: int = Field(default=@, ge=1)\n"),
    ("billing/settings.py", 'SIZE = int(\n    os.getenv(\n        "DB_POOL_SIZE",\n        "@",\n    )\n)\n'),
    ("billing/db.py", "engine = sqlalchemy.create_engine(url, pool_size=2, max_overflow=@)\n"),
    ("billing/db.py", "pool = await asyncpg.create_pool(settings.URL, min_size=1, max_size=@)\n"),
    ("billing/db.js", "export default postgres(process.env.DATABASE_URL, {\n  max: @,\n});\n"),
    ("billing/db.js", "const options = {\n  database: name,\n  max: @,\n};\n"),
    ("billing/app.properties", "quarkus.datasource.jdbc.max-size=@\n"),
    ("services/review/app.desc", "replicas: @\n"),
    ("billing/app.desc", "kafkaConsumer:\n  replicas: @\n"),
    ("redis-sync/app.desc", "replicas: @\n"),
    ("Procfile", "web: gunicorn app:app --workers=@ --timeout=60\n"),
    ("billing/app.jsonnet", "app { _config+:: { replicas:: @ } }\n"),
    ("billing/supervisord.conf", "[program:w]\nnumprocs=@\n"),
    ("billing/ecosystem.config.js", "module.exports = { apps: [{ name: 'b', instances: @ }] };\n"),
    ("billing/db.py", "pool = psycopg2.pool.ThreadedConnectionPool(1, @, dsn)\n"),
    ("billing/db.ts", "new DataSource({\n  extra: { max: @ },\n});\n"),
    ("billing/app.desc", "cpu: 1\nscale:\n  web: @\n"),
    ("billing/app.desc", "DB_CONNECTIONS: @\n"),
    (".gitlab-ci.yml", "ship:\n  script: ./deploy --replicas @\n"),
    ("dev-portal/app.desc", "replicas: @\n"),
    ("billing/Db.java", "class Db {\n  void open() {\n    hikari.setMaximumPoolSize(@);\n  }\n}\n"),
    ("billing/db.rs", "let pool = PgPoolOptions::new()\n    .max_connections(@)\n    .connect(url);\n"),
    ("billing/runtime.exs", 'config :app, App.Repo,\n  pool_size: String.to_integer(System.get_env("N") || "@")\n'),
    ("billing/tomcat.xml", '<Resource type="javax.sql.DataSource" maxTotal="@" />\n'),
    ("billing/runtime.exs", "config :app, App.Repo, pool_count: @\n"),
    ("billing/app.jsonnet", "k.apps.v1.deployment.new('billing', @, [])\n"),
    ("billing/prod.json", '[{"ParameterKey": "MaxInstances", "ParameterValue": "@"}]'),
    ("billing/run.sh", "aws ssm put-parameter --name /billing/DB_POOL --value @\n"),
    ("infra/Stack.java", "import software.amazon.awscdk.*;\nbuilder.desiredCount(@);\n"),
    ("billing/run.sh", "exec gunicorn -w@ app:app\n"),
    ("billing/src/tools/db.py", "engine = sqlalchemy.create_engine(url, pool_size=@)\n"),
    (".pipeline/config.js", "module.exports = { prod: { backendReplicas: @ } };\n"),
    ("infra/config.ts", "export const billing = {\n  cpu: 256,\n  maxCount: @,\n};\n"),
    ("billing/config.edn", "{:db {:url #env URL ; the main one\n      :maximum-pool-size #long #or [#env N @]}}"),
    ("billing/app.desc", "autoscaling_maximum_target = @\n"),
    (".github/workflows/go.yml", WORKFLOW % ("env: {DB_POOL: @}", "", "")),
    (".github/workflows/go.yml", WORKFLOW % ("", "", "env: {DB_POOL: @}")),
    ("other/app.desc", "jobs:\n  concurrency: @\n"),
    ("other/sidekiq.yml", ":concurrency: @\n"),
    ("billing/db.clj", "(hikari/make-datasource {:jdbc-url url :maximum-pool-size @})"),
    ("billing/tiers.desc", "free:\n  cpu: 1\n  workers: 1\npremium:\n  cpu: 2\n  workers: @\n"),
    ("billing/plans.desc", "free:\n  pool_size: 1\npremium:\n  pool_size: @\n"),
    (".github/workflows/warm.yml", "jobs:\n  warm:\n    steps:\n      - run: replicas=@ ./write-manifest\n"),
    (".github/workflows/go.yml", "jobs:\n  deploy:\n    strategy:\n      matrix: {include: [{max_instances: @}]}\n"),
]
HARMLESS = [
    ("billing/app.desc.yml", "app: billing\nport: 80@\nmemory: @\nimage: acme/workers:@\nworker_timeout: @\n"),
    ("billing/app.desc.yml", "app: billing\n# replicas: @\ndescription: runs replicas=@\n"),
    ("billing/app.desc.yml", "app: billing\nscaling: {min_instances: @, max_instances: 50}\n"),
    ("billing/app.desc.yml", "app: billing\nredis:\n  replicas: @\nHTTP_POOL_SIZE: @\n"),
    ("billing/database.yml", "production:\n  pool: 3\ntest:\n  pool: @\n"),
    ("billing/values-dev.desc", "replicas: @\n"),
    ("billing/.env.local", "DB_POOL=@\n"),
    ("billing/README.md", "replicas: @\n"),
    ("billing/tests/db.go", GO + "const maxConns = @\n"),
    ("billing/db_test.go", GO + "const maxConns = @\n"),
    ("billing/fetch.go", 'package f\nimport "net/http"\nvar t = http.Transport{MaxConnsPerHost: @}\n'),
    ("billing/cache.ts", 'import pg from "pg";\nconst cache = new LRU({ max: @ });\nif (pool.maxSize > @) {}\n'),
    ("billing/db.go", GO + "func openDBPool() {\n\ttime.Sleep(@ * time.Second)\n}\n"),
    ("billing/db.py", "import sqlalchemy\ndef max_connections():\n    retry(@)\n"),
    ("cluster/redis/app.desc", "replicas: @\n"),
    ("frontend/app.desc", "replicas: @\n"),
    ("docker-compose.yml", "services:\n  api:\n    build: .\n    volumes: ['.:/app']\n    environment: [DB_POOL=@]\n"),
    ("billing/Cargo.toml", '[dependencies]\nworkers = "@"\n[tool]\npg-pool = "1.@"\n'),
    ("infra/stores.tf", 'resource "aws_docdb_cluster_instance" "a" {\n  count = @\n}\n'),
    ("billing/app.desc", "cpu: 1\nlog: {max_size: @}\nCELERY_BROKER_POOL_LIMIT: @\n"),
    ("billing/nginx.conf", "worker_processes @;\n"),
    ("billing/config.ts", "import { MongoClient } from 'mongodb';\nconst options = { maxPoolSize: @ };\n"),
    (".gitlab-ci.yml", "rspec:\n  variables:\n    DB_POOL: @\nship:\n  script: ./deploy\n"),
    ("envs/review/app.desc", "replicas: @\n"),
    ("billing/cart.py", "import sqlalchemy\ncount = @\nquantity = @\nworkers = @\n"),
    ("billing/jest.config.js", "module.exports = { maxWorkers: @ };\n"),
    ("billing/Makefile", "check:\n\tpytest --workers @\napply:\n\tterraform apply -parallelism=@\n"),
    ("billing/plans.json", '{"basic": {"count": @, "quantity": @}}'),
    (".github/workflows/ci.yml", "jobs:\n  build:\n    env:\n      DB_POOL: @\n"),
    ("site/app.desc.yml", "app: site\nimage: nginx:1.27\nreplicas: @\n"),
    ("infra/nodes.tf", 'resource "aws_eks_node_group" "a" {\n  scaling_config {\n    max_size = @\n  }\n}\n'),
    ("infra/network.tf", 'resource "aws_subnet" "a" {\n  count = @\n}\n'),
    ("db/postgresql.conf", "max_connections = @00\n"),
    ("config/cable.yml", "production:\n  adapter: redis\n  pool_size: @\n"),
    ("config/mongoid.yml", "production:\n  database: shop\n  options: {max_pool_size: @}\n"),
    ("billing/app.toml", "[http_service.concurrency]\nsoft_limit = @\nhard_limit = @\n"),
    (".env.example", "DB_POOL=@\n"),
    ("billing/config.json.example", '{"poolMaxConnections": @}'),
    ("billing/app.desc", "cpu: 1\nmax_connections_per_ip: @\nbackup: {count: @}\n"),
    ("billing/ws.ts", "import { db } from './db';\nconst MAX_WS_CONNECTIONS = @;\n"),
    ("db/postgres-values.yaml", "primary:\n  maxConnections: @00\n"),
    ("billing/build.sh", "./gradlew assemble --max-workers=@\n"),
    ("k8s/mesh.yaml", "kind: DestinationRule\nspec:\n  connectionPool: {tcp: {maxConnections: @}}\n"),
    ("billing/offer.json", '{"free": {"maxConnections": 1}, "pro": {"maxConnections": @}}'),
    ("config/offer.yml", "trial:\n  max_workers: 1\nbusiness:\n  max_workers: @\n"),
    ("billing/a.ts", "import { db } from './db';\nconst PLANS = {\n  gold: { price: 9, maxConnections: @ },\n};\n"),
    ("billing/config.edn", "{:db {:port @ :pool-size 3}} ; :pool-size @"),
    ("billing/app.desc", "autoscaling_cpu_target = @\n"),
    (".github/workflows/go.yml", WORKFLOW % ("", "env: {DB_POOL: @}", "concurrency: @")),
    ("Dockerfile", "FROM python\nRUN poetry config installer.max-workers @\n"),
    ("billing/store/sqlite.go", GO + "db.SetMaxOpenConns(@)\n"),
    ("logs/forwarder.desc", "sinks:\n  archive:\n    request: {concurrency: @}\n"),
    ("relay/session.json", '{"service": {"maxSizeUpload": @, "maxConcurrentUpload": @}}'),
    ("relay/config.toml", "server.max-connections = @\n"),
    ("deploy.sh", "npx cdk deploy --all --concurrency @\n"),
    ("design/system.dsl", "deploymentNode pod {\n  instances @\n}\n"),
    ("k8s/machines.desc", "worker_node_pools:\n  - name: large\n    max_instances: @\n"),
    ("services/shop-ui.desc", "replicas: @\n"),
]


def edited(root, path, text, numbers=(4, 40), configs=(DECLARED, DECLARED)):
    sides = ({**shop(4, config=c), path: text.replace("@", str(n))} for n, c in zip(numbers, configs, strict=True))
    return change(root, *sides)


def unfollowed(root, *arguments):
    done = run(root, "scan", *(arguments or ("--base", "HEAD")), "--format", "json")
    findings = [each for each in json.loads(done.stdout)["findings"] if each["rule"] == "unfollowed-size"]
    return done.exit_code, [(each["file"], each["line"]) for each in findings]


@pytest.mark.parametrize(("path", "text"), SIZES)
def test_a_raise_fails_on_its_line(tmp_path, path, text):
    line = text[: text.index("@")].count("\n") + 1
    assert unfollowed(edited(tmp_path, path, text)) == (3, [(path, line)])


@pytest.mark.parametrize(("path", "text"), HARMLESS)
def test_a_harmless_change_passes(tmp_path, path, text):
    assert unfollowed(edited(tmp_path, path, text)) == (0, [])


@pytest.mark.parametrize(
    ("path", "before", "after", "code"),
    [
        ("billing/db.go", GO + "db.SetMaxOpenConns(9)\n", GO + "db.SetMaxOpenConns(2)\n", 0),
        ("billing/db.go", GO + "db.SetMaxOpenConns(9)\n", GO + "db.SetMaxOpenConns(0)\n", 3),
        ("billing/db.go", GO + "db.SetMaxOpenConns(9)\n", GO + "db.Ping()\n", 3),
        ("billing/db.go", GO + "db.SetMaxOpenConns(9)\n", GO + "db.SetMaxOpenConns(wanted)\n", 3),
        ("billing/db.go", GO + "const maxConns = 9\n", GO + "const dbMaxConns = 9\n", 0),
        ("billing/a.desc", "app:\n  cpu: 1\n  replicas: 0\n", "app:\n  cpu: 1\n", 3),
        ("billing/a.desc", "cpu: 1\n", "cpu: 1\nreplicas: 9\n", 3),
        ("billing/a.desc", "app:\n  cpu: 1\n\n\n\n  max_replicas: 4\n", "app:\n  cpu: 1", 3),
        ("billing/a.desc", "autoscaling:\n  enabled: false\n", "autoscaling:\n  enabled: true\n", 3),
        ("billing/a.desc", "pgbouncer:\n  enabled: true\n", "pgbouncer:\n  enabled: false\n", 3),
        ("billing/a.desc", "pgbouncer:\n  enabled: false\n", "pgbouncer:\n  enabled: true\n", 0),
        ("db/postgresql.conf", "max_connections = 200\n", "max_connections = 50\n", 3),
        ("db/postgresql.conf", "max_connections = 200\nport = 1\n", "port = 1\n", 3),
        ("db/postgresql.conf", "port = 1\n", "port = 1\nmax_connections = 50\n", 3),
        ("db/postgresql.conf", "port = 1\n", "port = 1\nmax_connections = 500\n", 0),
        *(("db/main.tf", SERVER % old, SERVER % new, 3) for old, new in SHRINKS),
        *(("db/main.tf", SERVER % new, SERVER % old, 0) for old, new in SHRINKS),
        ("db/migrations/7.sql", "", "ALTER SYSTEM SET max_connections = 50;\n", 3),
        ("ops/db.sh", "", RESIZE % "db.t4g.micro", 3),
        ("ops/db.sh", "", RESIZE % "db.r6g.large", 0),
        *(("ops/db.sh", command % 900, command % 300, 3) for command in SET_CEILING),
        *(("ops/db.sh", command % 300, command % 900, 0) for command in SET_CEILING),
        ("billing/gunicorn.conf.py", "workers = 2\n", "workers = cpu_count() * 2\n", 3),
        ("billing/gunicorn.conf.py", "workers = cpu_count() * 2\n", "workers = os.cpu_count() * 2\n", 0),
        ("billing/production.env", "WEB_CONCURRENCY=2\n", "WEB_CONCURRENCY=auto\n", 3),
        ("db/a.desc", "instance_class: db.r6g.large\n", "instance_class: db.t4g.micro\n", 3),
        ("db/a.desc", "instance_class: db.t4g.micro\n", "instance_class: db.r6g.large\n", 0),
    ],
)
def test_direction(tmp_path, path, before, after, code):
    assert unfollowed(edited(tmp_path, path, "@", (before, after)))[0] == code


def test_a_moved_file_raises_nothing(tmp_path):
    text, files = "cpu: 1\nreplicas: 9\n", shop(4, config=DECLARED)
    assert unfollowed(change(tmp_path, {**files, "a/x.desc": text}, {**files, "b/y.desc": text})) == (0, [])


def test_only_what_is_staged_counts(tmp_path):
    root = edited(tmp_path, "billing/a.desc", "replicas: @\n")
    assert unfollowed(root, "--staged") == (0, [])
    git(root, "add", "-A")
    (root / "billing/a.desc").write_text("replicas: 4\n")
    assert unfollowed(root, "--staged") == (3, [("billing/a.desc", 1)])


WAIVER = "not_sizes: [{file: 'billing/*.desc', key: replicas%s}]\n"


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (DECLARED, DECLARED.replace("instances: 2", "instances: 6"), 0),
        (DECLARED, DECLARED.replace("instances: 2", "instances: 3"), 3),
        (DECLARED, DECLARED.replace("pool: 3", "pool: 6"), 3),
        (DECLARED + WAIVER % "", DECLARED + WAIVER % "", 0),
        (DECLARED, DECLARED + WAIVER % "", 3),
        (DECLARED, DECLARED + WAIVER % ", reason: renders thumbnails", 0),
    ],
)
def test_what_closes_it(tmp_path, before, after, code):
    assert unfollowed(edited(tmp_path, "billing/a.desc", "replicas: @\n", (2, 6), (before, after)))[0] == code


def test_the_offered_pointer_closes_it_and_goes_on_following(tmp_path):
    root = edited(tmp_path, "billing/run.sh", "shipit --max-instances @\n", (2, 6))
    pointer = r"""{file: "billing/run.sh", pattern: '--max-instances\b[^\d\n]*(\d+)'}"""
    assert f"billing: {{instances: {pointer}}}" in run(root, "scan", "--base", "HEAD", "--verbose").output
    (root / "connguard.yaml").write_text(DECLARED.replace("instances: 2", f"instances: {pointer}"))
    assert compared(root)[0] == 0
    (root / "billing/run.sh").write_text("shipit --max-instances 60\n")
    assert compared(root)[0] == 1


@pytest.mark.parametrize(
    ("entry", "pools", "code"),
    [
        ("{pool: 5, reason: lazy}", (10, 30), 3),
        ("{pool: 5, reason: lazy}", (30, 10), 0),
        ("{pool: 20}", (5, 10), 0),
        ("{pool: 5}", (6, 30), 3),
    ],
)
def test_growth_behind_a_declaration(tmp_path, entry, pools, code):
    sides = (shop(2, pool, f"{CONFIG}workloads:\n  api: {entry}\n") for pool in pools)
    assert compared(change(tmp_path, *sides))[0] == code


def test_a_figure_that_cites_an_expression_follows_its_input(tmp_path):
    text = """
        locals {
          workers = @
        }
        resource "aws_lambda_function" "mail" {
          reserved_concurrent_executions = local.workers * 2
          environment {
            variables = { DATABASE_URL = "x", DB_POOL = 1 }
          }
        }
        """
    assert unfollowed(edited(tmp_path, "k8s/mail.tf", text, (2, 3))) == (0, [])


def test_a_client_whose_variables_go_out_of_sight_is_a_gap(tmp_path):
    mail = service("mail", 1).replace("shop/app", "other/mail")
    hidden = mail.partition("          env:")[0] + "          envFrom: [{secretRef: {name: all}}]\n"
    code, comparison = compared(edited(tmp_path, "k8s/mail.yaml", "@", (mail, hidden)))
    assert (code, [gap["rule"] for gap in comparison["new_gaps"]]) == (3, ["unread-containers"])


@pytest.mark.parametrize(
    ("pool", "machine", "code"),
    [(2, "db.t4g.micro", 0), (90, "db.t4g.micro", 3), (None, "db.r6g.large", 3), (2, "db.z99.micro", 3)],
)
def test_a_first_class_under_an_unknown_ceiling_has_to_hold_the_whole_peak(tmp_path, pool, machine, code):
    files = {"k8s/api.yaml": service(pool=pool)}
    assert unfollowed(change(tmp_path, files, {**files, "ops/db.sh": RESIZE % machine}))[0] == code


@pytest.mark.parametrize(("server", "code"), [("orders", 3), ("audit", 0)])
def test_a_first_ceiling_is_held_against_the_server_that_the_command_names(tmp_path, server, code):
    config = "databases:\n  orders: {max_connections: 200}\n  audit: {max_connections: 50}\n"
    files = {"connguard.yaml": config, "k8s/a.yaml": service(host="orders"), "k8s/b.yaml": service("b", host="audit")}
    script = SET_CEILING[0].replace("orders", server) % 100
    assert unfollowed(change(tmp_path, files, {**files, "ops/db.sh": script}))[0] == code


@pytest.mark.parametrize(("others", "code"), [(3, 3), (38, 0)])
def test_others_have_to_grow_by_as_much_as_a_size_that_nobody_owns(tmp_path, others, code):
    configs = [f"{CONFIG}    others: {{etl: {number}}}\n" for number in (2, others)]
    assert unfollowed(edited(tmp_path, "x/a.desc", "DB_POOL: @\n", configs=configs))[0] == code


@pytest.mark.parametrize(("name", "code"), [("billing_n", 3), ("billing_port", 0)])
def test_a_number_is_a_size_if_one_in_another_file_refers_to_it(tmp_path, name, code):
    play = "- docker_swarm_service:\n    replicas: '{{ billing_n }}'\n    port: '{{ billing_port }}'\n"
    files = {**shop(4, config=DECLARED), "ansible/site.yml": play}
    sides = ({**files, "ansible/group_vars/all.yml": f"{name}: {number}\n"} for number in (2, 20))
    assert unfollowed(change(tmp_path, *sides))[0] == code


@pytest.mark.parametrize(("name", "code"), [("billing", 3), ("retired", 0)])
def test_an_excluded_file_is_watched_if_a_declaration_takes_its_place(tmp_path, name, code):
    config = f"{DECLARED}exclude: [old]\n"
    assert (
        unfollowed(edited(tmp_path, "old/app.desc", f"name: {name}\nreplicas: @\n", configs=(config, config)))[0]
        == code
    )


def test_nothing_overrides_the_values_of_a_chart_that_does_not_render(tmp_path):
    require("helm")
    chart = {
        "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"
        "dependencies: [{name: common, version: 1.0.0, repository: 'https://charts.example'}]\n",
        "chart/templates/api.yaml": service().replace('"api"', '{{ include "common.name" . }}'),
    }
    sides = ({**chart, "chart/values.yaml": f"shop:\n  replicaCount: {number}\n"} for number in (1, 20))
    assert unfollowed(change(tmp_path, *sides)) == (3, [("chart/values.yaml", 2)])


def test_the_template_of_an_absent_env_file_overrides_no_fallback(tmp_path):
    stack = "services:\n  api:\n    image: shop/api\n    environment: [PGHOST=db, 'DB_POOL=${DB_POOL:-%d}']\n"
    sides = ({".env.example": "DB_POOL=6\n", "compose.prod.yml": stack % number} for number in (20, 200))
    assert compared(change(tmp_path, *sides))[0] == 3
