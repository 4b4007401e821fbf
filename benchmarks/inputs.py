"""Generated repositories, as {path: text}."""

Files = dict[str, str]

_PER_FILE = 10

_DEPLOYMENT = """\
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  labels:
    app: {name}
spec:
  replicas: {replicas}
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
        - name: app
          image: example.com/{name}:1.4.2
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
          env:
            - name: DATABASE_URL
              value: postgres://app@orders.internal:5432/{name}
            - name: DB_POOL_SIZE
              value: "{pool}"
"""
_CONFIG = """\
databases:
  orders: {{max_connections: {ceiling}, match: [orders.internal]}}
"""
_MODULE = """\
variable "name" {}
variable "size" {}

resource "aws_ecs_task_definition" "this" {
  family = var.name
  container_definitions = jsonencode([{
    name  = "app"
    image = "example.com/${var.name}"
    environment = [
      { name = "DATABASE_URL", value = "postgres://app@orders.internal/${var.name}" },
      { name = "DB_POOL_SIZE", value = "5" },
    ]
  }])
}

resource "aws_ecs_service" "this" {
  name            = var.name
  task_definition = aws_ecs_task_definition.this.arn
  desired_count   = var.size
}
"""
_CALL = """\
module "app_{0}" {{
  source = "./modules/service"
  name   = "app-{0}"
  size   = 2
}}
"""
_POOL_SOURCE = """\
import os

from sqlalchemy import create_engine

engine = create_engine(os.environ["DATABASE_URL"], pool_size=int(os.environ.get("DB_POOL_SIZE", "5")), max_overflow=2)
"""
_FUNCTION = """\
resource "aws_lambda_function" "job_{0}" {{
  function_name                  = "job-{0}"
  filename                       = data.archive_file.job_{0}.output_path
  handler                        = "main.handler"
  runtime                        = "python3.13"
  reserved_concurrent_executions = 2
  environment {{
    variables = {{ DATABASE_URL = "postgres://app@orders.internal/shop" }}
  }}
}}

data "archive_file" "job_{0}" {{
  type        = "zip"
  source_dir  = "functions/job_{0}"
  output_path = "job_{0}.zip"
}}
"""
_HANDLER = "from shared.db import engine\n\n\ndef handler(event, context):\n    return engine.connect()\n"
_OTHER_SOURCE = "".join(f"def handler_{n}(request):\n    return {{'id': request.id + {n}}}\n\n\n" for n in range(40))


def config(workloads: int, over: bool = False) -> Files:
    return {"connguard.yaml": _CONFIG.format(ceiling=workloads * (22 if over else 100) + 20)}


def manifests(count: int, folder: str = "k8s") -> Files:
    files: Files = {}
    for number in range(count):
        text = _DEPLOYMENT.format(name=f"app-{number}", replicas=2 + number % 3, pool=5 + number % 4)
        path = f"{folder}/team-{number // _PER_FILE}.yaml"
        files[path] = files.get(path, "") + text
    return files


def deployments(count: int, over: bool = False) -> Files:
    return config(count, over) | manifests(count)


def clients_of_many(count: int) -> Files:
    """Ten Deployments for each database, and every database over its budget."""
    files, databases = {}, "databases:\n"
    for number, (path, text) in enumerate(manifests(count).items()):
        files[path] = text.replace("orders.internal", f"db-{number}.internal")
        databases += f"  db-{number}: {{max_connections: 240, match: [db-{number}.internal]}}\n"
    return files | {"connguard.yaml": databases}


def functions(count: int) -> Files:
    """Each has a folder of its own, and all import a library that has as many files as there are functions."""
    files = config(count // 2, over=True) | {"main.tf": "\n".join(map(_FUNCTION.format, range(count)))}
    files["shared/__init__.py"] = ""
    files["shared/db.py"] = "".join(f"from shared import part_{n}\n" for n in range(count)) + _POOL_SOURCE
    for number in range(count):
        files[f"shared/part_{number}.py"] = _OTHER_SOURCE
        files[f"functions/job_{number}/main.py"] = _HANDLER
        files[f"functions/job_{number}/requirements.txt"] = "psycopg\nsqlalchemy\n"
    return files


def environments(count: int, workloads: int = 20) -> Files:
    listed = "".join(f"  site-{number}: {{paths: [sites/{number}]}}\n" for number in range(count))
    files = {"connguard.yaml": f"{config(workloads)['connguard.yaml']}environments:\n{listed}"}
    for number in range(count):
        files |= manifests(workloads, f"sites/{number}")
    return files


def module_calls(count: int) -> Files:
    return config(count) | {"main.tf": "\n".join(map(_CALL.format, range(count))), "modules/service/main.tf": _MODULE}


def monorepo(services: int, files_each: int) -> Files:
    """The same fleet as `deployments(services)`, with the source of each service."""
    files = deployments(services)
    for number in range(services):
        folder = f"services/app-{number}"
        files[f"{folder}/Dockerfile"] = 'FROM python:3.13\nCOPY . /app\nCMD ["gunicorn", "-w", "2", "app.web:app"]\n'
        files[f"{folder}/requirements.txt"] = "gunicorn\npsycopg\nsqlalchemy\n"
        files[f"{folder}/app/db.py"] = _POOL_SOURCE
        files |= {f"{folder}/app/views_{view}.py": _OTHER_SOURCE for view in range(files_each - 3)}
    return files


def chart(workloads: int) -> Files:
    one = _DEPLOYMENT.format(name="{{ .name }}", replicas="{{ .replicas }}", pool="{{ .pool }}")
    values = "".join(f"  - {{name: app-{number}, replicas: 3, pool: 5}}\n" for number in range(workloads))
    return config(workloads) | {
        "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
        "chart/values.yaml": f"services:\n{values}",
        "chart/templates/services.yaml": f"{{{{ range .Values.services }}}}\n{one}{{{{ end }}}}\n",
    }


def overlays(workloads: int) -> Files:
    base = manifests(workloads, "base")
    files = config(workloads) | base
    files["base/kustomization.yaml"] = f"resources: [{', '.join(path.removeprefix('base/') for path in base)}]\n"
    for name, replicas in (("staging", 2), ("prod", 6)):
        patch = f"resources: [../../base]\nreplicas:\n  - {{name: app-0, count: {replicas}}}\n"
        files[f"overlays/{name}/kustomization.yaml"] = patch
    return files
