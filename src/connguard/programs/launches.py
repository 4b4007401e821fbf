"""How the repository's scripts deploy a program, and the stages that it has besides."""

import re
from collections.abc import Iterator, Mapping, Sequence

from connguard.catalog import Row, table
from connguard.catalog.environments import PRODUCTION, canonical, listed
from connguard.catalog.sizes import sort_of
from connguard.files.seen import question
from connguard.files.tree import Tree, is_within
from connguard.formats.fragments import joined
from connguard.model.address import Address
from connguard.model.values import ABSENT, Scalar, Unknown, Value, one_of
from connguard.programs.inputs import CONTEXT, STAGE, VARIABLE, is_environment, named, names_a_stage
from connguard.programs.outcome import Launch
from connguard.scripts import index
from connguard.scripts.calls import Call, pairs
from connguard.terraform.decoding import decode_yaml

_MOST_LAUNCHES = 12
_MOST_STAGES = 6
_Stored = tuple[str | None, Address, Value]  # with the stack, if the command names it


def scripted(tree: Tree, tool: Row, folder: str, folders: Sequence[str]) -> list[Launch]:
    """`folders` are those of all the tool's programs. Past a limit, only the deploys to production count."""
    found = [_launch(call, tool) for call in _calls_for(tree, tool, folder, folders) if _deploys(call, tool)]
    return [*found[:_MOST_LAUNCHES], *[*filter(_names_production, found[_MOST_LAUNCHES:])][:_MOST_LAUNCHES]]


def sizes_set(tree: Tree, tool: Row, folder: str, folders: Sequence[str]) -> Iterator[_Stored]:
    """By `pulumi config set`."""
    for call in _calls_for(tree, tool, folder, folders):
        arguments = call.arguments(tool["switches"])
        if _verbs(call, tool)[:2] == ["config", "set"] and len(arguments.operands) == 4:
            key, value = arguments.operands[2].spelling(), arguments.operands[3]
            if value.integer() is not None or sort_of(key.rpartition(":")[2]):
                yield _stage(call, tool).text(), named(CONTEXT, key), _settled(key, value)


def _calls_for(tree: Tree, tool: Row, folder: str, folders: Sequence[str]) -> Iterator[Call]:
    for call in tree.derived(("deploys", tool["program"]), lambda tree: index.running(tree, tool["program"])):
        places = (call.input("work-dir|working.directory"), call.arguments(tool["switches"]).flag("--cwd", "-C"))
        here = set(call.paths(tree, next(filter(None, (one.text() for one in places)), ".")))
        if folder in here or (here.isdisjoint(folders) and (len(folders) == 1 or is_within(call.file, folder))):
            yield call


def _deploys(call: Call, tool: Row) -> bool:
    """`cdk --app X` alone is a shorthand, to which its user adds the verb."""
    verbs = set(filter(None, _verbs(call, tool)))
    return bool(verbs & set(tool["deploys"]) if verbs else call.arguments(tool["switches"]).all("--app", "-a"))


def _verbs(call: Call, tool: Row) -> list[str]:
    return [word.spelling() for word in (*call.arguments(tool["switches"]).operands, call.input("command"))]


def _launch(call: Call, tool: Row) -> Launch:
    arguments = call.arguments(tool["switches"])
    given = {named(VARIABLE, name): _settled(name, value) for name, value in call.command.env.items()}
    for flag in arguments.all(*tool["context"]):
        given |= {named(CONTEXT, key.spelling()): _settled(key.spelling(), value) for key, value in pairs(flag, "\0")}
    if (settings := call.input("config-map")).present:  # of Pulumi's action
        for key, setting in decode_yaml(settings).entries().items():
            given[named(CONTEXT, key)] = _settled(key, setting.child("value").otherwise(setting))
    if (stage := _stage(call, tool)).present:
        given[STAGE] = stage
    entry = joined(apps[-1]).spelling() if (apps := arguments.all("--app", "-a")) else ""
    return Launch(given, is_scripted=True, entry=entry)


def _stage(call: Call, tool: Row) -> Value:
    stage = call.arguments(tool["switches"]).flag(*tool["stage"]).otherwise(call.input("stack-name|stage"))
    if text := stage.text():
        return Scalar(text.rpartition("/")[2], stage.source)
    return _settled("stage", stage) if stage.present else ABSENT


def _names_production(launch: Launch) -> bool:
    return any(canonical(value.spelling()) == PRODUCTION for value in launch.given.values())


def combined(first: Launch, second: Launch) -> Launch:
    """Two commands that deploy the same thing: an input has the value of either."""
    for address in dict.fromkeys((*first.given, *second.given)):
        first = or_given(first, address, second.given.get(address, ABSENT))
    return first


def or_given(launch: Launch, address: Address, value: Value) -> Launch:
    """What chooses the stage stays as it is."""
    values = [launch.given.get(address, ABSENT), value]
    if names_a_stage(address.name) or any(is_environment(one.spelling()) for one in values):
        return launch
    doubt = Unknown(address.name, "differs between the commands that deploy it", value.source or values[0].source)
    return launch._replace(given={**launch.given, address: one_of(doubt, values, lambda one: one.spelling())})


def _settled(name: str, value: Value) -> Value:
    text = value.text()
    return Unknown(name, "is set at deploy time", value.source) if text is None else Scalar(text, value.source)


def is_in_scripts(tree: Tree, name: str) -> bool:
    return bool(tree.search(tree.where(None, _may_set_variables), _has_word, name))


@question
def _may_set_variables(path: str) -> bool:
    return index.is_script(path) or path.rpartition("/")[2].startswith(".env")


@question
def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})", text) is not None


def stage_of(launch: Launch, asked: set[Address]) -> str:
    """The stage that a launch tells the program, among the inputs that it asks for."""
    texts = {address: text for address, value in launch.given.items() if address in asked and (text := value.text())}
    named_so = [text for address, text in texts.items() if names_a_stage(address.name)]
    chosen = [text for address, text in texts.items() if is_environment(text) and address.name != "NODE_ENV"]
    return launch.stage or next(iter(named_so + chosen), "")


def for_each_stage(launch: Launch, choices: Mapping[Address, list[str]]) -> Iterator[Launch]:
    """Production is always among them: it is what is left when the program only asks for the others."""
    words = [word for known in choices.values() for word in known]
    stages = {canonical(word): word for word in reversed(words) if is_environment(word)}
    stages = {PRODUCTION: stages.pop(PRODUCTION, ""), **dict(reversed(stages.items()))}
    if not stages[PRODUCTION]:
        guesses = [word for word in words if re.search(table("programs")["stages"]["production"], word)]
        stages = {word: word for word in guesses} | stages if guesses else stages | {PRODUCTION: PRODUCTION}
    kept = [(name, word) for name, word in stages.items() if word and name not in listed("throwaway")]
    for name, word in kept[:_MOST_STAGES]:
        own = {at: next((one for one in known if canonical(one) == name), word) for at, known in choices.items()}
        yield launch._replace(given={**launch.given, **{at: Scalar(text) for at, text in own.items()}}, stage=word)
