"""Terraform roots with the var files, workspaces and variables that scripts and pipelines give them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from connguard.files.seen import contains
from connguard.files.tree import Tree, folder_of, join
from connguard.formats.fragments import joined
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule
from connguard.model.values import Map, Value, alternatives
from connguard.scripts.calls import Call, pairs
from connguard.scripts.shell.assignments import HOLE, likely
from connguard.terraform import survey
from connguard.units.deploy_time.revising import by_path, replacing, revised, with_gaps
from connguard.units.deploy_time.runs import environment_of, is_size, lasting
from connguard.units.file_names import applies_itself, is_named_like, is_var_file
from connguard.units.find.scope import Scope, deployment_files
from connguard.units.path_words import DEFAULT, environment_in, is_thrown_away
from connguard.units.plan import Plan, Tool, scripted

_PROGRAM = "terraform|tofu"
_VERBS = r"(?:terraform|tofu)(?:\S* .*|-)(?:plan|apply|workspace)|command (?:plan|apply)|command: *.?(?:plan|apply)"
_SWITCHES = r"-(?!-?(?:var|var-file|chdir|out|target|backend-config)$).*"


class _Run(NamedTuple):
    call: Call
    files: Sequence[str]  # as they are written
    workspace: str
    variables: Mapping[str, Value]  # those that are known


def with_runs(scope: Scope, plans: Sequence[Plan]) -> list[Plan]:
    roots = by_path(plans, Tool.TERRAFORM)
    runs: dict[str, list[_Run]] = defaultdict(list)
    for folder, run in _runs(scope):
        found = run.call.matches(scope.tree, folder, roots.keys())
        is_anywhere = len(roots) == 1 and (folder == "." or HOLE in folder)
        for root in found or (roots if is_anywhere else ()):
            runs[root].append(run)
    changed = {root: _plans(scope.tree, root, roots[root], own) for root, own in runs.items()}
    return revised(plans, Tool.TERRAFORM, changed)


def _runs(scope: Scope) -> Iterator[tuple[str, _Run]]:
    """Each with the folder that it names."""
    selected: dict[tuple[str, str], Value] = {}
    for call in lasting(scope, _PROGRAM, _VERBS, in_file=r"var.?file|-var\b|(?<!github.)workspace|tf_var_|variables:"):
        arguments, env, job = call.arguments(_SWITCHES), call.command.env, (call.file, call.command.job)
        verbs = [word.spelling() for word in arguments.operands] + re.findall("plan|apply", call.program)
        if verbs[:2] in (["workspace", "select"], ["workspace", "new"]) and len(verbs) > 2:
            selected[job] = arguments.operands[2]
        elif {"plan", "apply"}.intersection((*verbs[:1], call.input("command").spelling())):
            files = [likely(joined(each)) for each in arguments.all("-var-file", "--var-file")]
            files += re.findall(r"[^\s,]+", likely(call.input("var.?files?")))
            given = {name.removeprefix("TF_VAR_"): env[name] for name in env if name.startswith("TF_VAR_")}
            for text in (*arguments.all("-var", "--var"), call.command.inputs.get("variables", ())):
                given |= {key.spelling(): value for key, value in pairs(text, "\n")}
            known = {name: value for name, value in given.items() if value.text()}
            workspace = call.input("workspace").otherwise(env.get("TF_WORKSPACE") or selected.get(job) or Value())
            folder = likely(arguments.flag("-chdir").otherwise(call.input("path|working.?dir.*"))) or "."
            for option in alternatives(workspace):
                yield folder, _Run(call, files, option.text() or "", known)


def _plans(tree: Tree, root: str, inferred: Sequence[Plan], runs: Sequence[_Run]) -> list[Plan]:
    declared, taken = survey.declared_variables(tree, root), {file for plan in inferred for file in plan.inputs}
    made: dict[tuple[object, ...], Plan] = {}
    gaps: dict[str, list[Finding]] = defaultdict(list)
    for run in runs:
        found = {written: _var_files(tree, root, run.call, written) for written in run.files}
        variables = {name: value for name, value in run.variables.items() if name in declared}
        naming = [value.spelling() for value in variables.values() if _is_environment(value.spelling())]
        workspace = run.workspace if run.workspace != "default" and _has_workspaces(tree, root) else ""
        environment = environment_in(root) or environment_of(run.call, *naming, workspace, *run.files)
        if is_thrown_away(environment) or any(len(files) > 1 for files in found.values()):
            continue  # each file of a pattern makes its unit without the command's help
        files = tuple(file for each in found.values() for file in each if not applies_itself(tree, file))
        if absent := [each for each in found if not found[each] and not is_named_like("sizes_nothing", each)]:
            gaps[environment] += _absent(run.call, root, absent[0], declared - variables.keys(), environment, taken)
        elif not taken.issuperset(files) or workspace or (naming and not files and not taken):
            own = {name: value for name, value in variables.items() if not _is_set_in(tree, files, name)}
            plan = scripted(
                Tool.TERRAFORM, root, files, environment or workspace, values=(Map(own),), workspace=workspace
            )
            made.setdefault((files, workspace, environment), plan)
    plans = replacing(inferred, list(made.values()))
    lost = [each for name in gaps.keys() - {plan.environment for plan in plans} for each in gaps[name]]
    return [with_gaps(plan, [*gaps.get(plan.environment, ()), *lost]) for plan in plans]


def _is_environment(text: str) -> bool:
    return text.isalpha() and bool(environment_in(text))


def _is_set_in(tree: Tree, files: Sequence[str], name: str) -> bool:
    """Then the evaluator has both values, since it knows which of them wins."""
    return any(name in survey.variables_set_by(tree, file) for file in files)


def _var_files(tree: Tree, root: str, call: Call, written: str) -> list[str]:
    """A path starts at the root. A file that git ignores counts if it is on disk."""
    within = call._replace(file=join(root, "_"), command=call.command._replace(folder="."))
    listed = tree.where(None, is_var_file) if HOLE in written else deployment_files(tree)
    paths = filter(is_var_file, within.paths(tree, written))
    ignored = [path for path in paths if path.rpartition("/")[2] in tree.on_disk(folder_of(path))]
    return within.matches(tree, written, listed) or call.matches(tree, written, listed) or ignored[:1]


def _has_workspaces(tree: Tree, root: str) -> bool:
    """Whether anything in it depends on the workspace."""
    files = [join(root, name) for name in tree.names_in(root) if survey.is_terraform_file(name)]
    return bool(tree.search(files, contains, "terraform.workspace"))


def _absent(
    call: Call, root: str, written: str, variables: Set[str], environment: str, taken: Set[str]
) -> list[Finding]:
    """A variable in place of the whole name is taken for one of the root's own files, if it has any."""
    sizes = sorted(filter(is_size, variables))
    if not sizes or (HOLE in written and taken):
        return []
    name = "a var file that" if HOLE in written else f"{written}, which"
    message = f"{call.file} applies {root} with {name} is not in the repository, and may set {sizes[0]}."
    closed_by = Declaration("environments", environment or DEFAULT, (("vars", f"{{{sizes[0]}: N}}"),))
    return [gap(Rule.UNREAD_VALUES, f"{call.file} {root} {environment}".strip(), message, call.source, closed_by)]
