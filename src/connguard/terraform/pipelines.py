"""Sizes that a script or pipeline hands to Terraform with -var or TF_VAR_. Which root it runs is not worked out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field

from connguard.files.kept import kept
from connguard.files.seen import ends_with, matches
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.records import frozen_record
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value, one_of
from connguard.scripts import index
from connguard.scripts.calls import pairs
from connguard.terraform.unknowns import either

_TERRAGRUNT_FILES = ("terragrunt.hcl", "terragrunt.hcl.json", "root.hcl")
_EXTRA_ARGUMENT = regex(
    r"""^[^#\n]*?(?:\bTF_VAR_|"(?P<flag>--?var)(?:", *"|[ =]+))(?P<name>\w++)"? *= *"?"""
    r"(?P<value>[\w.-]++(?![$({]))?",
    re.M,
)

_Setting = tuple[Value, bool]  # and whether it is a flag


@frozen_record
class Passed:
    """Equal for two trees whose scripts pass the same, so that a root is evaluated once for both."""

    settings: Mapping[str, list[_Setting]] = field(default_factory=dict, compare=False)
    env: Mapping[str, Value] = field(default_factory=dict, compare=False)  # for Terragrunt's get_env
    spelled: tuple[object, ...] = ()

    def over(self, name: str, value: Value, is_default: bool) -> Value:
        """A root variable's value, or any that a pipeline gives it. A var file beats TF_VAR_, and -var beats both."""
        # Names are left alone: pipelines pass them all the time, and an unknown one would only lose links.
        if value.integer() is None and not value.spelling().startswith(("db.", "db-")):
            return value
        others = [other for other, is_flag in self.settings.get(name, ()) if is_flag or is_default]
        others = [other for other in others if other.spelling() != value.spelling()]
        if not others:
            return value
        return either(Unknown(f"var.{name}", f"is also set in {others[0].source}", value.source), [value, *others])


NOTHING = Passed()


def passed_in(tree: Tree) -> Passed:
    return kept(tree, "passed to Terraform", _passed)


def _passed(tree: Tree, group: str) -> Passed:
    from connguard.terraform.hosted_variables import hosted_variables

    found = defaultdict(list)
    for name, value in index.variables(tree, "TF_VAR_"):
        found[name.removeprefix("TF_VAR_")].append((value, False))
    for name, value in hosted_variables(tree):
        found[name].append((value, True))
    # Whatever the program: Terraform is often run through a wrapper or a variable.
    for _, command in index.commands(tree, r"-var[ =\"']"):
        for name, value in _flags(command.all_words()):
            found[name].append((value, True))
    units = tree.where(None, ends_with, _TERRAGRUNT_FILES)
    for path in tree.search(units, matches, "TF_VAR_|-var"):
        for name, setting in tree.parsed_or(path, _extra_arguments, []):
            found[name].append(setting)
    spelled = ((name, each.spelling(), each.source, is_flag) for name in found for each, is_flag in found[name])
    return Passed(dict(found), _terragrunt_variables(tree) if units else {}, tuple(spelled))


def _terragrunt_variables(tree: Tree) -> Mapping[str, Value]:
    """Those that every command that deploys with Terragrunt has. Which unit it runs is not worked out."""
    runs = [call.command.env for call in index.running(tree, "terragrunt", "apply")]
    shared = [name for name in (runs[0] if runs else ()) if all(name in env and env[name].text() for env in runs)]
    doubt = "differs between the commands that run Terragrunt"
    return {
        name: one_of(Unknown(name, doubt), [env[name] for env in runs], lambda each: each.text()) for name in shared
    }


def _flags(words: Sequence[Fragments]) -> Iterator[tuple[str, Value]]:
    for word, following in zip(words, (*words[1:], []), strict=False):
        flag, *value = split_fragments(word, "=", 1)
        if joined(flag).text() in ("-var", "--var"):
            yield from ((key.spelling(), each) for key, each in pairs(value[0] if value else following, "\n"))


def _extra_arguments(text: str, path: str) -> list[tuple[str, _Setting]]:
    settings: list[tuple[str, _Setting]] = []
    for line, found in numbered_matches(_EXTRA_ARGUMENT, text):
        name, source = found["name"], Source(path, line)
        value = Scalar(found["value"], source) if found["value"] else Unknown(f"var.{name}", "is computed", source)
        settings.append((name, (value, bool(found["flag"]))))
    return settings
