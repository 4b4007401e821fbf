"""Terraform roots with their var files, and Terragrunt units."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache

from connguard.catalog import table
from connguard.catalog.environments import PRODUCTION
from connguard.catalog.paths import is_sample, skipped_folder
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding, Kind
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.terraform import survey
from connguard.units.file_names import applies_itself, holds_terraform, is_terraform, is_var_file, listed
from connguard.units.find.scope import Scope, above
from connguard.units.find.variants import variants
from connguard.units.path_words import environment_in, is_borrowed, parts, shared_depth
from connguard.units.plan import Plan, Tool


def find_roots(scope: Scope, deployed: Set[str]) -> tuple[list[Plan], tuple[Finding, ...]]:
    """`deployed` are the modules that Terragrunt units run."""
    tree = scope.tree
    folders = [folder for folder, names in scope.folders.items() if any(map(survey.is_terraform_file, names))]
    callers = _callers(tree, [*folders, *deployed])
    candidates = [folder for folder in folders if folder not in deployed and not _is_called(folder, callers)]
    has_production = PRODUCTION in map(environment_in, candidates)
    unused = [each for each in candidates if _is_library(scope, each) or (has_production and _is_scaffold(scope, each))]
    if len(unused) == len(candidates) and not deployed:
        unused, candidates = [], candidates or folders[:1]  # modules are all there is, or they call each other
    var_files, plans = _by_nearest_root(tree, _named_var_files(scope)), []
    for folder in candidates:
        if folder not in unused:
            files = _nearest_var_files(tree, folder, var_files)
            plans += variants(Tool.TERRAFORM, folder, files, lambda file: survey.variables_set_by(tree, file).keys())
    if not (unused := [folder for folder in unused if folder not in callers]):
        return plans, ()
    message = f"Modules that nothing calls are not counted: {some_of(unused)}. Name one to scan it."
    return plans, (Finding(Kind.NOTE, Rule.LEFT_OUT, "modules", message),)


def _callers(tree: Tree, folders: Iterable[str]) -> dict[str, set[str]]:
    callers: dict[str, set[str]] = {}
    waiting = list(folders)
    seen = set(waiting)
    for folder in waiting:
        for module in survey.local_module_calls(tree, folder) - {folder}:
            callers.setdefault(module, set()).add(folder)
            if module not in seen:
                seen.add(module)
                waiting.append(module)
    return callers


def _is_called(folder: str, callers: Mapping[str, Set[str]]) -> bool:
    users = callers.get(folder, ())
    return bool(users) and not (all(map(environment_in, users)) and is_borrowed(folder, users))


def _is_library(scope: Scope, folder: str) -> bool:
    in_modules = any(part.lower().strip("_").endswith("modules") for part in parts(folder))
    return in_modules and folder not in scope.named and not survey.has_backend_or_provider(scope.tree, folder)


def _is_scaffold(scope: Scope, folder: str) -> bool:
    """A root to copy for a new environment has neither the name nor the variables of one."""
    is_named_so = any(part.lower().strip("_.") in listed("scaffolds") for part in parts(folder))
    return is_named_so and not (
        folder in scope.named or environment_in(folder) or scope.tree.where(folder, is_var_file)
    )


def _named_var_files(scope: Scope) -> list[str]:
    """Those of the whole repository, since a root may take them from above the scanned path, and ignored ones."""
    tree, scanned = scope.tree, set(scope.files)
    roots = (folder for folder, names in scope.folders.items() if any(map(is_terraform, names)))
    ignored = {join(folder, name) for folder in roots for name in tree.on_disk(folder) if is_var_file(name)}
    every = sorted({*tree.where(None, is_var_file), *ignored})
    files = (path for path in every if not applies_itself(tree, path))
    return [
        path
        for path in files
        if path in scanned or not (scope.excludes(path) or skipped_folder(folder_of(path), ".") or is_sample(path))
    ]


def _by_nearest_root(tree: Tree, files: Sequence[str]) -> dict[str, list[str]]:
    """By the nearest folder above each that holds Terraform, or else by the top."""
    found: dict[str, list[str]] = {}
    for file in files:
        found.setdefault(next((at for at in above(file) if holds_terraform(tree, at)), "."), []).append(file)
    return found


def _nearest_var_files(tree: Tree, root: str, by_root: Mapping[str, Sequence[str]]) -> list[str]:
    """Of those to which the way leads through no other root."""
    own = environment_in(root)
    variables = cache(lambda: survey.declared_variables(tree, root))  # most roots have no var file in reach
    by_distance: dict[tuple[int, int], list[str]] = {}
    for file in sorted(file for folder in {root, *above(root), "."} for file in by_root.get(folder, ())):
        if own and not is_within(file, root) and environment_in(file) not in ("", own):
            continue
        if tree.repository_of(file) == tree.repository_of(root) and _may_set(tree, file, variables()):
            depth = shared_depth(parts(root), parts(folder_of(file)))
            by_distance.setdefault((-depth, len(parts(file))), []).append(file)
    # A common file in one folder does not hide the environments in the next.
    found: list[str] = []
    for distance in sorted(by_distance):
        found += by_distance[distance] if not found else filter(environment_in, by_distance[distance])
        if any(map(environment_in, found)) or own:
            break
    return found


def _may_set(tree: Tree, file: str, variables: Set[str]) -> bool:
    try:
        tree.read(file)
    except UnreadableError:
        return bool(variables) and "secret" not in file.lower()  # those are often encrypted, and size nothing
    if not (given := survey.variables_set_by(tree, file)):
        return bool(variables and environment_in(file.rpartition("/")[2]))  # an environment that takes the defaults
    is_for_the_backend = "backend" in file.lower() and set(given).issubset(table("terraform")["backend_settings"])
    return not (is_for_the_backend or variables.isdisjoint(given))
