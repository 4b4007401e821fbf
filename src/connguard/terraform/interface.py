"""What adapters see of evaluated Terraform, whether it came from source, Terragrunt, a plan or a state."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

from connguard.files.tree import Tree
from connguard.model.address import RESOURCE, Address
from connguard.model.findings import Finding
from connguard.model.ranges import ONE, Range
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value


@record
class Resource:
    """One instance of a resource, a data source, or a call of a module that is not available.

    Any value read from it elsewhere, known or not, has Address(RESOURCE, id, key=attribute) among its refs.
    """

    id: str  # "<root>:<address>", or only the address when the root is the repository's top folder
    address: str  # module.api.aws_ecs_service.this["a"]
    type: str  # "aws_ecs_service", "data.aws_ssm_parameter", or a module's source without its version
    name: str  # its label in the file
    body: Value  # arguments by name, evaluated on demand; nested and dynamic blocks are Lists of Maps
    source: Source
    copies: Range = ONE  # not exact when a count or for_each on it, or on a module around it, is unknown
    provider: Callable[[str], Value] = lambda name: ABSENT  # the arguments of "aws" or "aws.eu" in its module

    def at(self, attribute: str = "") -> Address:
        return Address(RESOURCE, self.id, key=attribute)


class Root(Hashable, Protocol):
    """A root module with its variables set. Paths that it evaluates, such as path.module, are relative to `folder`."""

    @property
    def folder(self) -> str: ...

    @property
    def tree(self) -> Tree | None:
        """The files around it; None for a plan, a state or a live account, which are complete in themselves."""

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        """Every instance of one type, in all modules. Cheap when there is none.

        Those whose own text lacks the regular expression `mentioning` may be left out, which saves parsing them.
        """

    def remote_modules(self) -> Sequence[Resource]:
        """Calls of modules that are neither in the repository, nor downloaded, nor in the catalog."""

    def outputs(self) -> Value: ...

    def backend(self) -> Value:
        """Where its state is kept, as {"type": ..., "config": {...}}; absent if it does not say."""

    def findings(self) -> Sequence[Finding]:
        """Gaps met so far: broken files, missing modules, limits. Ask last."""
