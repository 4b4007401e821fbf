"""Short ways to write the Kubernetes objects that tests need."""

import json

from support import report, write

SECRET_URL = {"valueFrom": {"secretKeyRef": {"name": "app-db", "key": "url"}}}


def container(name="app", image="shop/app:1", env=None, **fields):
    """A client with a pool of 1 unless `env` says otherwise. A value of None drops that variable."""
    variables = {"DATABASE_URL": SECRET_URL, "DB_POOL": 1} | (env or {})
    entries = [
        {"name": key, **(value if isinstance(value, dict) else {"value": str(value)})}
        for key, value in variables.items()
        if value is not None
    ]
    return {"name": name, "image": image, "env": entries, **fields}


def pod(*containers, labels=None, **spec):
    return {"metadata": {"labels": labels or {}}, "spec": {"containers": list(containers or [container()]), **spec}}


def resource(kind, name, api="v1", namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def deployment(name, replicas=1, env=None, kind="Deployment", api="apps/v1", namespace=None, **spec):
    spec = {"replicas": replicas, "template": pod(container(env=env), labels={"app": name})} | spec
    return resource(kind, name, api, namespace, spec=spec)


def autoscaler(target, most, kind="Deployment", namespace=None):
    spec = {"scaleTargetRef": {"kind": kind, "name": target}, "maxReplicas": most}
    return resource("HorizontalPodAutoscaler", target, "autoscaling/v2", namespace, spec=spec)


def stream(*objects):
    return "\n---\n".join(json.dumps(each, indent=1) for each in objects) + "\n"


def scan_objects(root, *objects, arguments=(), **config):
    """Scans them with one declared database of 200, unless the config says otherwise."""
    config = {"databases": {"main": {"max_connections": 200}}} | config
    write(root, {"all.yaml": stream(*objects), "connguard.yaml": json.dumps(config, indent=1)})
    return report(root, *arguments)
