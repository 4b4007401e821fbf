import pytest
from support import ends, named, report, write


class Scanned:
    def __init__(self, result):
        self.result = result
        self.status = result["status"]
        self.names = sorted(each["name"] for env in result["environments"] for each in env["workloads"])
        self.rules = {finding["rule"] for finding in result["findings"]}

    def workload(self, name):
        return named(self.result, "workload", name)

    def instances(self, name):
        return ends(self.workload(name)["instances"])

    def peak_instances(self, name):
        return ends(self.workload(name)["peak_instances"])

    def pool(self, name):
        return ends(self.workload(name)["connections"][0]["pool"])

    def place(self, name):
        source = self.workload(name)["instances"]["source"]
        return f"{source['file']}:{source['line']}"

    def database(self, name):
        return named(self.result, "database", name)

    def target(self, name):
        """The name of the database or pooler to which a workload connects."""
        (target,) = {connection["target"] for connection in self.workload(name)["connections"]}
        listeners = [each for env in self.result["environments"] for each in env["databases"] + env["poolers"]]
        return next((each["name"] for each in listeners if each["id"] == target), None)


@pytest.fixture
def scan(tmp_path):
    """Scans the files given, or one text as main.tf."""

    def run(files, *arguments):
        write(tmp_path, {"main.tf": files} if isinstance(files, str) else files)
        return Scanned(report(tmp_path, *arguments))

    return run
