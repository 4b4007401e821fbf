"""Small deployment files for the tests of layouts."""

import io
import json
import tarfile

from support import ends, named, report, write

APPLICATION = {
    "Dockerfile": "FROM node\nCMD node db.js",
    "package.json": '{"dependencies": {"pg": "8"}}',
    "db.js": "const {Pool} = require('pg')\nmodule.exports = new Pool({max: 8})",
}
CONFIG = "databases: {main: {max_connections: 200}}\n"


def deployment(name="api", replicas=2, pool=5, namespace=None):
    """A client that does not surge, so that its peak is replicas x pool. `replicas` is on line 5, `pool` on line 15."""
    scope = f", namespace: {namespace}" if namespace else ""
    return f"""apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}{scope}}}
spec:
  replicas: {replicas}
  strategy: {{type: Recreate}}
  template:
    spec:
      containers:
        - name: app
          image: registry.example/app:1
          env:
            - {{name: DATABASE_URL, valueFrom: {{secretKeyRef: {{name: db, key: url}}}}}}
            - name: DB_POOL
              value: "{pool}"
"""


def function(name='"api"', concurrency="var.limit", variables=("limit",)):
    declared = "".join(f'variable "{variable}" {{}}\n' for variable in variables)
    return f"""{declared}resource "aws_lambda_function" "this" {{
  function_name                  = {name}
  reserved_concurrent_executions = {concurrency}
  environment {{
    variables = {{ DATABASE_URL = var.url, DB_POOL_MAX = "1" }}
  }}
}}
variable "url" {{}}
"""


def chart(folder="chart", name="api", extra="", values="replicas: 2\npool: 5\n"):
    template = deployment("NAME", "{{ .Values.replicas }}", "{{ .Values.pool }}")
    return {
        f"{folder}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{extra}",
        f"{folder}/values.yaml": values,
        f"{folder}/templates/app.yaml": template.replace("NAME", f"{name}", 1),
    }


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def scan(root, files, *arguments, config=""):
    return report(write(root, {"connguard.yaml": CONFIG + config, **files}), *arguments)


def peaks(scanned):
    """Each environment's peak on its one database: a number if it is exact."""
    found = {env["name"]: ends(env["databases"][0]["peak"]) for env in scanned["environments"]}
    return {name: low if low == high else (low, high) for name, (low, high) in found.items()}


def places(scanned, workload="api", environment=None):
    """Where its instances and its pool are written."""
    found = named(scanned, "workload", workload, environment)
    figures = found["instances"], found["connections"][0]["pool"]
    return tuple(f"{figure['source']['file']}:{figure['source']['line']}" for figure in figures)


def said(scanned, rule):
    return " ".join(finding["message"] for finding in scanned["findings"] if finding["rule"] == rule)


def template(**resources):
    return {"template.json": json.dumps({"Resources": resources})}
