from support import ends, named, report, write
from support.layouts import peaks, places, scan


def template(*objects, parameters="[{name: ZONE}]"):
    return f"apiVersion: v1\nkind: Template\nparameters: {parameters}\nobjects:\n" + "".join(
        f"- {each}\n" for each in objects
    )


def pods(kind, name, image, env, replicas="1"):
    container = f"{{name: main, image: {image}, env: [{env}]}}"
    pod = f"{{metadata: {{labels: {{app: '{name}'}}}}, spec: {{containers: [{container}]}}}}"
    return f"{{kind: {kind}, metadata: {{name: '{name}'}}, spec: {{replicas: {replicas}, template: {pod}}}}}"


def client(name="api", replicas="1"):
    env = "{name: PGHOST, value: 'store-${ZONE}'}, {name: DB_POOL, value: '5'}"
    return pods("StatefulSet", name, "acme/api", env, replicas)


def test_a_host_with_a_parameter_meets_the_service_that_is_spelled_alike(tmp_path):
    limit = "{name: POSTGRESQL_MAX_CONNECTIONS, value: '300'}"
    server = pods("StatefulSet", "pg-${ZONE}", "mirror/patroni-postgres", limit)
    service = "{kind: Service, metadata: {name: 'store-${ZONE}'}, spec: {selector: {app: 'pg-${ZONE}'}}}"
    files = {"db.yaml": template(server, service), "api.yaml": template(client())}
    database = named(report(write(tmp_path, files)), "database", "pg")
    assert (ends(database["peak"]), ends(database["max_connections"])) == ((5, 5), (300, 300))


def test_parameter_files_make_environments(tmp_path):
    parameters = "[{name: ZONE}, {name: PODS, value: '2'}]"
    files = {
        "oc/api.deploy.yaml": template(client(replicas="'${{PODS}}'"), parameters=parameters),
        "oc/api.prod.param": "# sizes\nPODS=7\n",
        "oc/mail.yaml": template(client("mail", "'${{PODS}}'"), parameters=parameters),
        "oc/mail.param": "PODS=3\n",
        "oc/mail.dev.param": "PODS=1\n",
    }
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 50, "dev": 15}
    assert places(scanned, "api", "prod")[0] == "oc/api.prod.param:2"
    assert peaks(scan(tmp_path, files, config="environments: {dev: {env: {PODS: 4}}}"))["dev"] == 40


def test_a_deployment_of_a_teams_own_database_image_is_a_server(tmp_path):
    password = "{name: POSTGRES_PASSWORD, value: x}"
    store = pods("Deployment", "store", "acme/shop/database", password)
    tool = pods("Deployment", "tool", "acme/clean-db", password + ", {name: POSTGRES_HOST, value: store}")
    scanned = report(write(tmp_path, {"all.yaml": template(store, tool)}))
    assert not named(scanned, "workload", "store")["connections"]
    assert named(scanned, "workload", "tool")["connections"]


def test_an_operators_application_is_a_client_of_unknown_size_if_it_asks_for_a_database(tmp_path):
    clowd = "{apiVersion: cloud.redhat.com/v1alpha1, kind: ClowdApp, metadata: {name: a}, spec: {database: {name: a}}}"
    nais = "{apiVersion: nais.io/v1alpha1, kind: Application, metadata: {name: b}, spec: {image: acme/b}}"
    scanned = scan(tmp_path, {"all.yaml": template(clowd, nais)})
    assert peaks(scanned) == {"default": (1, None)}
    assert not named(scanned, "workload", "b")["connections"]


def test_templates_whose_names_share_only_a_default_add_up(tmp_path):
    job = template(client("${NAME}"), parameters="[{name: NAME, value: job}]")
    assert peaks(scan(tmp_path, {"oc/daily.yaml": job, "oc/hourly.yaml": job})) == {"default": 10}
