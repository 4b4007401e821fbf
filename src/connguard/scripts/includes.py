"""The variables that a script takes from the files that it sources or includes."""

import re
from collections import defaultdict
from contextlib import suppress

from connguard.files.seen import ends_with
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown
from connguard.scripts.calls import Call
from connguard.scripts.shell import Command, Shell
from connguard.scripts.shell.assignments import FOLDER, HOLE, Scope, choice
from connguard.scripts.shell.places import locator

INCLUDE = regex(r"^[ \t-]*+(?:run: *+)?(?:source|\.|include)[ \t]++([^\n;&|#]++)", re.MULTILINE)
_EXPANSION = regex(r"\$\{\{.*?\}\}|\$\(.*\)|\$\{[^}]*+\}|\$\w+")
_MOST_FILES = 20


def included_variables(tree: Tree, path: str, text: str) -> Scope:
    """Less those that the script sets itself. What several files set has any of their values."""
    place = Call(path, "", (), Command((), {}), None)
    written = (_EXPANSION.sub(HOLE, each).replace('"', "").replace("'", "").strip() for each in INCLUDE.findall(text))
    endings = {each: re.split(rf"[/*]|{re.escape(HOLE)}", each)[-1] for each in written}
    fitting = (place.matches(tree, each, tree.where(None, ends_with, ending)) for each, ending in endings.items())
    files = dict.fromkeys(file for each in fitting for file in each)
    found: dict[str, list[Fragments]] = defaultdict(list)
    for file in list(files)[:_MOST_FILES]:
        for name, value in tree.parsed_or(file, _variables, {}).items():
            found[name].append(value)
    own = {*re.findall(r"\b(\w++) *+:?=", text if found else ""), FOLDER}
    doubt = "differs between the files that are sourced"
    return {name: [choice(Unknown(name, doubt, Source(path)), found[name])] for name in found.keys() - own}


def _variables(text: str, path: str) -> Scope:
    shell = Shell({}, None)
    with suppress(UnreadableError):
        shell.run(Scalar(text), locator(text, path, text), with_idle=False)
    return shell.scope
