"""Settings that reach a container from another object."""

from support import ends, named
from support.manifests import container, deployment, pod, resource


def opens(scanned, name):
    return ends(named(scanned, "workload", name)["connections"][0]["per_instance"])


def test_a_sealed_pool_size_is_unknown(scan):
    sealed = resource("SealedSecret", "tuning", "bitnami.com/v1alpha1", spec={"encryptedData": {"DB_POOL": "AgB4"}})
    template = pod(container(env={"DB_POOL": None}, envFrom=[{"secretRef": {"name": "tuning"}}]))
    assert opens(scan(sealed, deployment("api", template=template)), "api") == (1, None)


def test_an_external_secret_s_template_gives_its_literal_parts(scan):
    template = {"data": {"url": "postgres://app:{{ .password }}@ledger.example.com/app?pool_max_conns=7"}}
    spec = {"data": [{"secretKey": "password", "remoteRef": {"key": "pw"}}], "target": {"template": template}}
    secret = resource("ExternalSecret", "app-db", "external-secrets.io/v1", spec=spec)
    scanned = scan(secret, deployment("api", env={"DB_POOL": None}), databases={})
    assert opens(scanned, "api") == (7, 7)
    assert ends(named(scanned, "database", "ledger.example.com")["steady"]) == (7, 7)


def test_a_mounted_runner_config_is_cited_in_its_config_map(scan):
    settings = resource("ConfigMap", "server", data={"gunicorn.conf.py": "timeout = 30\nworkers = 6\n"})
    command = ["gunicorn", "-c", "/etc/app/gunicorn.conf.py", "app:wsgi"]
    app = container(command=command, volumeMounts=[{"name": "server", "mountPath": "/etc/app"}])
    template = pod(app, volumes=[{"name": "server", "configMap": {"name": "server"}}])
    (connection,) = named(scan(settings, deployment("api", template=template)), "workload", "api")["connections"]
    assert (ends(connection["processes"]), connection["processes"]["source"]["file"]) == ((6, 6), "all.yaml")
