"""What one container needs of its database sessions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard.clients.settings.connections import Target
from connguard.containers.images import name_words
from connguard.containers.visible_files import Workspace
from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.model.containers import Runtime
from connguard.model.hazards import SessionUse
from connguard.model.values import Value
from connguard.scripts.shell import Command


class Subject(NamedTuple):
    """A client container, as far as the search needs it."""

    runtime: Runtime
    env: Mapping[str, Value]
    commands: Sequence[Command]
    targets: Sequence[Target]
    workspace: Workspace | None = None  # of an application of the repository's own
    handler: str = ""
    product: str = ""

    def session_uses(self) -> Sequence[SessionUse]:
        if not (workspace := self.workspace) or workspace.folder is None:
            return _search(None, "", self)
        folder = workspace.application_named(name_words(self.runtime.image.spelling()))
        commands = [command._replace(env=dict(command.env)) for command in self.commands]  # plain, to be a key
        plain = self._replace(workspace=None, env=dict(self.env), commands=commands)
        return kept(workspace.tree, folder, _search, plain)


def _search(tree: Tree | None, folder: str, subject: Subject) -> Sequence[SessionUse]:
    # Imported here because a scan without a pooler needs none of it.
    from connguard.clients.hazards import libraries
    from connguard.clients.hazards.material import Material

    if tree is None:
        return list(libraries.uses_in(Material(subject)))

    from connguard.clients.hazards import statements
    from connguard.clients.hazards.with_source import WithSource
    from connguard.clients.source.project import project_at

    material = WithSource(subject, project_at(tree, folder))
    return [*statements.uses_in(material), *libraries.uses_in(material)]
