"""Files that deploy something and are neither Kubernetes manifests nor Terraform."""

import re
from collections.abc import Iterator, Mapping

from connguard.adapters import load
from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import unreadable
from connguard.model.values import Value
from connguard.scripts.index import is_script

_DATA = (".yaml", ".yml", ".json", ".template")
_SERVERLESS_PROGRAM = r"serverless(?:[.-][\w.-]+)?\.[cm]?[jt]s"
_GAP = r"[\s\"',\\-]++"  # between the words of a command, be they on one line or in a list
# Each reader with words that its files must hold, and a closer test. A reader takes a tree, a path and variables.
_READERS = {
    "serverless:read": (
        ("functions", "service", "provider"),
        r"(?m)^ {0,4}\"?provider\"?:(?:\s*+\{?\s*+[\w\"#]+[:\s]| +\$)",
    ),
    "cloudformation.facts:read": (
        ("AWS::", "Resources"),
        r"Type[\"']?\s*:\s*[\"']?AWS::(?:Lambda|Serverless|ECS|RDS|AppRunner|Batch|ApplicationAuto|SSM::Par"
        r"|ElasticBeanstalk|EC2::(?:Instance|LaunchTemplate)\b|AutoScaling::)",
    ),
    "task_definition:read": (("containerDefinitions",), r"(?m)\"family\"\s*:|^family:"),
    "other_platforms:read": (("env_variables:",), r"(?m)^env_variables:"),
    "gcloud:read": (
        ("cloud",),
        rf"google-github-actions/deploy-cloud|(?:run|functions){_GAP}(?:(?:services|jobs|worker-pools){_GAP})?"
        r"(?:deploy|update|create|execute)\b",
    ),
}


def may_be_loose(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    is_a_program = name.startswith("serverless") and re.fullmatch(_SERVERLESS_PROGRAM, name) is not None
    return name.endswith(_DATA) or is_a_program or is_script(path)


def holds_loose(text: str) -> bool:
    return any(_readers(text))


def read_loose(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    """`env` holds the configured environment variables, parameters and placeholders."""
    if _is_a_copilot_addon(tree, path):
        return
    try:
        # Each reader checks the file's shape itself, and passes over one that only looked like its own.
        is_code = is_script(path) and not path.lower().endswith(_DATA)
        for reader in ["gcloud:read"] if is_code else _readers(tree.read(path)):
            yield from load(f"{__package__}.{reader}")(tree, path, env)
    except UnreadableError as error:
        yield unreadable(path, error.cause, error.source)
    except RecursionError:
        yield unreadable(path, "it nests too deeply")


def _is_a_copilot_addon(tree: Tree, path: str) -> bool:
    """Copilot's adapter reads it, once for each environment."""
    owner, is_addon, _ = path.rpartition("/addons/")
    return bool(is_addon) and "copilot/" in owner and any(file.endswith("/manifest.yml") for file in tree.below(owner))


def _readers(text: str) -> Iterator[str]:
    for reader, (words, test) in _READERS.items():
        if all(word in text for word in words) and re.search(test, text):
            yield reader
