"""What a scout does while a scan starts. Only its parses reach the scan."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

from connguard.cache.scout import Errand
from connguard.files.tree import Tree
from connguard.model.request import Request

_SMALL_EDIT_BYTES = 40_000  # parsed whole in less time than the HCL parser takes to load


def errand_for(tree: Tree, request: Request, last_run: float | None) -> Errand | None:
    """`last_run` is when the cache was last used for this repository."""
    if last_run is not None:
        files = (file for path in request.paths for file in tree.below(path) if file.endswith((".tf", ".tofu")))
        edited = {file: size for file in files if (size := tree.size_if_newer(file, last_run))}
        if sum(edited.values()) <= _SMALL_EDIT_BYTES:
            return Errand(partial(_parse_blocks, tree, edited), is_short=True) if edited else None
    return Errand(partial(_read_backwards, tree, request))


def _parse_blocks(tree: Tree, files: Iterable[str]) -> None:
    from connguard.formats.hcl.outline import outline, suspects

    outlines = [tree.parsed(file, outline).sections for file in files]
    for sections in outlines:
        suspects(sections)
    for section in chain(*outlines):
        section.block()


def _read_backwards(tree: Tree, request: Request) -> None:
    """The scan reads the same units from the other end."""
    from connguard import config

    # The config is what the scan needs first, so it comes even before the imports.
    settings = config.load(tree, request.paths, request.config)

    from connguard.units.find.inventory import take_inventory
    from connguard.units.find.scope import Scope, exclusion
    from connguard.units.plan import Tool
    from connguard.units.read.configured import Settings
    from connguard.units.read.reader import Reader

    reader = Reader(tree, request)
    scope = Scope(tree, request.paths, exclusion(settings, settings.top))
    plans = take_inventory(scope, lambda folder: reader.module_of(folder, Settings())).plans
    for plan in reversed(sorted(plans, key=lambda plan: plan.tool.value)):  # noqa: C413 (ties are reversed too)
        if plan.tool in (Tool.FILE, Tool.TERRAGRUNT, Tool.TERRAFORM):  # the others start a program
            reader.read(plan, Settings())
