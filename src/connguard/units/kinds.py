"""Which Kubernetes documents matter, told from their text alone."""

import re

from connguard.adapters.dispatch import KINDS
from connguard.files.seen import question
from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import Value

_GITOPS = (
    "Kustomization",
    "HelmRelease",
    "Application",
    "ApplicationSet",
    "HelmRepository",
    "HelmChart",
    "OCIRepository",
)
_NAMES = "|".join(sorted({kind.rpartition("/")[2] for kind in KINDS}.union(_GITOPS)))
_KEY = r"""kind["']?[ \t]*+:[\s"'\[*&!:=@]*+"""  # with what a slip may put before the name
_ANYWHERE = regex(rf"{_KEY}(?:(?:{_NAMES})\b|[$<]|\{{(?![\s\"'}}])|ENC\[)")
_OWN_KIND = regex(rf"""^["']?{_KEY}(\w++(?!:)[^#\n]*)""", re.MULTILINE)
_SIZING = regex(r"(?:containers|env|envFrom)\"?:\s*[-\[{A-Z]|scaleTargetRef|maxReplicas")  # in any other kind
_MATTERS = regex(rf"(?<![A-Za-z])(?:{_NAMES}|[A-Za-z]*List)\b")


@question
def mentions_kind(text: str) -> bool:
    if "kind" not in text and "apiVersion" not in text:  # megabytes of data files end here
        return False
    return bool(_ANYWHERE.search(text) or (_SIZING.search(text) and ("apiVersion" in text or _OWN_KIND.search(text))))


def is_manifest(tree: Tree, path: str) -> bool:
    try:
        return tree.ask(path, mentions_kind)
    except UnreadableError:
        return True  # reading it reports the cause


def is_deployer(document: Value) -> bool:
    group = document.child("apiVersion").spelling().partition("/")[0]
    return group.endswith(("fluxcd.io", "argoproj.io")) and document.child("kind").text() in _GITOPS


def is_of_kind(document: str) -> bool:
    """For a document that cannot be parsed. A kind that it merely refers to does not count."""
    own = _OWN_KIND.findall(document)
    return mentions_kind(document) and (any(map(_MATTERS.search, own)) if own else "apiVersion" in document)


def is_terraform_output(text: str) -> bool:
    return '"terraform_version"' in text and '"root_module"' in text and text.lstrip()[:1] == "{"


def without_definitions(text: str) -> str:
    """With blank lines for each CustomResourceDefinition: they run nothing, and come by the megabyte."""
    if "\nkind: CustomResourceDefinition\n" not in text:
        return text
    documents = re.split(r"(?m)^(?=---)", text)
    is_definition = (_OWN_KIND.findall(each) == ["CustomResourceDefinition"] for each in documents)
    return "".join(
        "\n" * each.count("\n") if blank else each for each, blank in zip(documents, is_definition, strict=True)
    )
