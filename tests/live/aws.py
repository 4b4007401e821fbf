"""moto's server on loopback, behind a front that records each call and can page, refuse or stall it."""

import io
import json
import logging
import re
import socket
import threading
import zipfile
from contextlib import contextmanager
from functools import cache, cached_property
from urllib.parse import parse_qsl

SECRET_KEY = "secret-for-tests-only"
HANG = "hang"
DENIED = (403, "AccessDeniedException")
THROTTLED = (429, "TooManyRequestsException")
_OWNER = "owner"  # the access key with which tests set things up
_LAMBDA_READS = {
    "functions": "ListFunctions",
    "concurrency": "GetFunctionConcurrency",
    "account-settings": "GetAccountSettings",
    "event-source-mappings": "ListEventSourceMappings",
}


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@cache
def _moto():
    from moto.server import DomainDispatcherApplication, create_backend_app

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    return DomainDispatcherApplication(create_backend_app)


@cache
def _session():
    import boto3

    return boto3.Session(_OWNER, SECRET_KEY, region_name="us-east-1")


class Account:
    def __init__(self):
        self.url = ""
        self.calls = []  # as IAM actions
        self.faults = {}  # by action: its next faults; the last one stays
        self.limit = 1000
        self.deployment = {}
        self.canned = {}  # by action: XML for what moto does not implement
        self.pages = {}  # by action: the JSON of its next answers
        self.stopping = threading.Event()

    def client(self, service):
        return _session().client(service, endpoint_url=self.url)

    @cached_property
    def role(self):
        return self.client("iam").create_role(RoleName="run", AssumeRolePolicyDocument="{}")["Role"]["Arn"]

    def function(self, name, reserved=None, **variables):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("app.py", "")
        client, code = self.client("lambda"), {"ZipFile": archive.getvalue()}
        settings = {"Runtime": "python3.12", "Handler": "app.run", "Environment": {"Variables": variables}}
        client.create_function(FunctionName=name, Role=self.role, Code=code, **settings)
        if reserved is not None:
            client.put_function_concurrency(FunctionName=name, ReservedConcurrentExecutions=reserved)

    def __call__(self, environ, start_response):
        from werkzeug import Request, Response

        request = Request(environ)
        key, service = re.search(r"Credential=(\w+)/.*/([\w-]+)/aws4", request.headers["Authorization"]).groups()
        body = request.get_data()
        environ["wsgi.input"] = io.BytesIO(body)
        if key == _OWNER:
            return _moto()(environ, start_response)
        service = "cloudwatch" if service == "monitoring" else service
        action = f"{service}:{_operation(request, body)}"
        self.calls.append(action)
        faults = self.faults.get(action, [None])
        fault = faults.pop(0) if faults[1:] else faults[0]
        if fault == HANG:
            self.stopping.wait()
            response = Response(status=500)
        elif fault:
            xml = f"<ErrorResponse><Error><Code>{fault[1]}</Code></Error></ErrorResponse>"
            response = Response(xml if service == "rds" else json.dumps({"__type": fault[1]}), fault[0])
        elif action in self.pages:
            response = Response(self.pages[action].pop(0))
        elif action in self.canned:
            name = action.partition(":")[2]
            response = Response(f"<{name}Response><{name}Result>{self.canned[action]}</{name}Result></{name}Response>")
        elif action == "lambda:GetAccountSettings":  # moto lacks it
            response = Response(json.dumps({"AccountLimit": {"ConcurrentExecutions": self.limit}}))
        elif action == "lambda:ListFunctions":  # and gives all functions on one page
            functions = json.loads(Response.from_app(_moto(), environ).get_data())["Functions"]
            end = int(request.args.get("Marker", 0)) + 2
            marker = str(end) if functions[end:] else None
            response = Response(json.dumps({"Functions": functions[end - 2 : end], "NextMarker": marker}))
        elif action == "ecs:DescribeServices":  # and forgets a service's deploymentConfiguration
            services = json.loads(Response.from_app(_moto(), environ).get_data())["services"]
            response = Response(json.dumps({"services": [each | self.deployment for each in services]}))
        else:
            return _moto()(environ, start_response)
        return response(environ, start_response)


def _operation(request, body):
    if target := request.headers.get("X-Amz-Target"):
        return target.rpartition(".")[2]
    if "/operation/" in request.path:
        return request.path.rpartition("/")[2]
    if request.method == "GET":
        return _LAMBDA_READS[request.path.rstrip("/").rpartition("/")[2]]
    return dict(parse_qsl(body.decode())).get("Action", request.method)


@contextmanager
def serving():
    from moto.moto_api._internal import moto_api_backend
    from werkzeug.serving import make_server

    account = Account()
    server = make_server("127.0.0.1", 0, account, threaded=True)
    account.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield account
    finally:
        account.stopping.set()
        server.shutdown()
        moto_api_backend.reset()
    assert all(re.fullmatch(r"[\w-]+:(List|Describe|Get)\w+", call) for call in account.calls), account.calls
