"""A small fleet to change. With the defaults its peak is 15 pods x 8 = 120, against a budget of 149."""

import json

from support import commit, run, write

CONFIG = "databases:\n  orders:\n    max_connections: 200\n"


def service(name="api", pool=8, replicas=1, host=None):
    link = f"value: postgres://{host}/app" if host else "valueFrom: {secretKeyRef: {name: orders-db, key: url}}"
    size = "" if pool is None else f'            - name: DB_POOL\n              value: "{pool}"\n'
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {json.dumps(name)}
spec:
  replicas: {replicas}
  template:
    spec:
      containers:
        - name: app
          image: shop/app:1
          env:
            - name: DATABASE_URL
              {link}
{size}"""


def scaler(most=12, name="api"):
    return f"""\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {name}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}
  minReplicas: 2
  maxReplicas: {most}
"""


def shop(most=12, pool=8, config=CONFIG, folder="k8s"):
    return {"connguard.yaml": config, f"{folder}/api.yaml": service(pool=pool), f"{folder}/hpa.yaml": scaler(most)}


def change(root, before, after):
    """Commits `before`, and leaves exactly `after` in the working tree."""
    commit(root, before)
    for name in before.keys() - after.keys():
        (root / name).unlink()
    return write(root, after)


def compared(root, *arguments):
    """The exit code and the comparison with HEAD."""
    against = () if {"--base", "--staged"} & set(arguments) else ("--base", "HEAD")
    done = run(root, "scan", *arguments, *against, "--format", "json")
    assert done.exit_code in (0, 1, 3), done.output
    return done.exit_code, json.loads(done.stdout)["comparison"]


def causes(comparison):
    return [
        (cause["subject"], cause["setting"], cause["effect"], cause["file"], cause["line"])
        for changed in comparison["changes"]
        for cause in changed["causes"]
    ]


def peaks(comparison):
    return [
        tuple(changed[side] and changed[side]["peak"]["low"] for side in ("before", "after"))
        for changed in comparison["changes"]
    ]
