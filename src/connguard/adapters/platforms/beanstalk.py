"""Elastic Beanstalk: an environment's options, wherever they are written."""

from collections.abc import Iterator, Mapping, Sequence

from connguard.adapters import rollouts
from connguard.adapters.platforms import setting
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.text import as_unknown
from connguard.capacity.ceilings import ceiling_of, reserved_slots
from connguard.capacity.ceilings.figures import unknown_ceiling
from connguard.files.seen import question
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import shapes, yaml
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Database, Fact, Surge, Workload, no_surge
from connguard.model.values import ABSENT, Unknown, Value

Options = Mapping[tuple[str, str], Value]  # by namespace, less `aws:`, and name

KIND = "Beanstalk environment"
EXTENSIONS = ".ebextensions"
_VARIABLES = "elasticbeanstalk:application:environment"
_COMMAND = "elasticbeanstalk:command"
_SCHEDULED = "autoscaling:scheduledaction"


def bundle_in(tree: Tree) -> str | None:
    """The folder that Beanstalk's own files mark, if there is just one."""
    marked = {folder_of(folder_of(path)) for path in tree.where(None, _is_beanstalks)}
    return marked.pop() if len(marked) == 1 else None


@question
def _is_beanstalks(path: str) -> bool:
    return folder_of(path).endswith((EXTENSIONS, ".elasticbeanstalk"))


def extension_files(tree: Tree, home: str) -> list[str]:
    return [path for path in tree.below(join(home, EXTENSIONS)) if path.endswith(".config")]


def extensions(tree: Tree, home: str) -> Iterator[Value]:
    """The options in an application's bundle."""
    for path in extension_files(tree, home):
        yield tree.parsed_or(path, _extension, Unknown(path, "could not be read")).child("option_settings")


def _extension(text: str, path: str) -> Value:
    return shapes.checked(yaml.document(text, path), "option_settings.**.*")


def environment(found: Workload, layers: Sequence[Value]) -> Iterator[Fact]:
    """`layers` are lists of options, weakest first."""
    blocks = [block for layer in layers for block in possible_blocks(layer)]
    options = dict(option for block in blocks for option in _options(block))
    unread = next((as_unknown(block, "a setting", "is not known") for block in blocks if _is_unread(block)), None)

    def option(namespace: str, name: str) -> Value:
        return options.get((namespace, name)) or unread or Value(found.source)

    scheduled = (value for (space, name), value in options.items() if _SCHEDULED in space and name == "MaxSize")
    most = setting(option("autoscaling:asg", "MaxSize"), "MaxSize", "beanstalk-most")
    found.instances = ranges.largest((most, *(value.count("MaxSize") for value in scheduled)))
    found.fewest = setting(option("autoscaling:asg", "MinSize"), "MinSize", "beanstalk-fewest")
    if (kind := option("elasticbeanstalk:environment", "EnvironmentType")).text() == "SingleInstance":
        found.instances, found.fewest = ranges.written(1, "EnvironmentType", kind.source), None
    found.surge = _surge(options)
    variables: list[EnvVar | EnvFrom] = [EnvFrom(unread)] if unread else []
    if processes := options.get(("elasticbeanstalk:container:python", "NumProcesses")):
        variables.append(EnvVar("WEB_CONCURRENCY", processes))
    variables += (EnvVar(name, value) for (space, name), value in options.items() if space in (_VARIABLES, ""))
    if database := _coupled_database(found, options):
        variables.append(EnvVar("RDS_HOSTNAME", Unknown("RDS_HOSTNAME", refs=database.addresses)))
        yield database
    found.containers = (Container(found.name, found.source, env=tuple(variables)),)
    yield found


def _name(block: Value) -> Value:
    return block.child("name").otherwise(block.child("option_name"))


def _is_unread(block: Value) -> bool:
    return _name(block).present and _name(block).text() is None


def _options(block: Value) -> Iterator[tuple[tuple[str, str], Value]]:
    """One option, or as .ebextensions may have it, a map of them for each namespace."""
    if name := _name(block).text():
        namespace = block.child("namespace").spelling().removeprefix("aws:")
        action = block.child("resource").otherwise(block.child("resource_name")).spelling()
        yield (f"{namespace}{action}" if namespace == _SCHEDULED else namespace, name), block.child("value")
    for namespace, named in () if _name(block).present else block.entries().items():
        yield from (((namespace.removeprefix("aws:"), key), value) for key, value in named.entries().items())


def _surge(options: Options) -> Surge:
    policy = options.get((_COMMAND, "DeploymentPolicy"), ABSENT)
    update = options.get(("autoscaling:updatepolicy:rollingupdate", "RollingUpdateType"), ABSENT)
    for label, written in (("DeploymentPolicy", policy), ("RollingUpdateType", update)):
        if written.text() in ("Immutable", "TrafficSplitting"):
            return rollouts.doubling(ranges.written(1, label, written.source))
        if written.present and written.text() is None:
            return lambda count: ranges.one_of((ranges.ZERO, count))
    if policy.text() != "RollingWithAdditionalBatch":
        return no_surge
    batch = setting(options.get((_COMMAND, "BatchSize"), Value(policy.source)), "BatchSize", "beanstalk-batch")
    if options.get((_COMMAND, "BatchSizeType"), ABSENT).text() == "Fixed":
        return lambda count: ranges.smallest((count, batch))
    return lambda count: ranges.percent_up(count, batch.as_percentage())


def _coupled_database(found: Workload, options: Options) -> Database | None:
    own = {key: value for (namespace, key), value in options.items() if namespace == "rds:dbinstance"}
    if not own or own.get("HasCoupledDatabase", ABSENT).flag() is False:
        return None
    machine, engine = own.get("DBInstanceClass", ABSENT), own.get("DBEngine", ABSENT).text() or "mysql"
    known = ceiling_of(machine.spelling(), engine, machine.source)
    ceiling = known.max_connections if known else unknown_ceiling("DBInstanceClass is not known", found.source)
    reserved, addresses = reserved_slots(engine, machine.spelling()), (Address("coupled database", found.id),)
    id, name = f"{found.id}.database", f"{found.name}-db"
    return Database(id, name, found.source, ceiling, reserved, engine, addresses, machine=machine.spelling())
