"""What one container needs of its database sessions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard.clients.settings.connections import Target
from connguard.containers.visible_files import Workspace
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
        # Imported here because a scan without a pooler needs none of it.
        from connguard.clients.hazards import libraries, statements
        from connguard.clients.hazards.material import Material

        material = Material(self)
        return [*statements.uses_in(material), *libraries.uses_in(material)]
