"""What a program is told from outside: variables, CDK context and its stage."""

import re
from collections.abc import Callable, Iterable

from connguard.adapters.cloudformation.stack import snake_case
from connguard.catalog import table
from connguard.catalog.environments import spellings
from connguard.code.values import either
from connguard.model.address import Address
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value, alternatives
from connguard.programs.outcome import Launch

INPUT = "input"  # the kind of address that marks a value as one that nothing in sight sets
VARIABLE, CONTEXT = "variable", "context"
STAGE = Address(INPUT, "stage", CONTEXT)  # also a Pulumi stack's name


def named(scope: str, name: str) -> Address:
    return Address(INPUT, name, scope)


def names_a_stage(name: str) -> bool:
    return re.fullmatch(table("programs")["stages"]["names"], snake_case(name).replace("-", "_")) is not None


def is_environment(word: str) -> bool:
    return word.lower() in spellings()


class Inputs:
    """Learns which inputs choose the stage, from the words that the program compares them with."""

    def __init__(self, launch: Launch, is_in_scripts: Callable[[str], bool]) -> None:
        self.launch = launch
        self.defaults: dict[Address, Value] = {}  # from cdk.json, a .env file or the program itself
        self.asked: set[Address] = set()
        self.has_unread_file = False  # a .env file that is not in the repository
        self._is_in_scripts = is_in_scripts
        self._words: dict[Address, list[str]] = {}

    def read(self, address: Address, source: Source) -> Value:
        self.asked.add(address)
        given = alternatives(self.launch.given.get(address, ABSENT))
        return either([self._value(address, one if one.present else None, source) for one in given], source)

    def _value(self, address: Address, given: Value | None, source: Source) -> Value:
        if given and not isinstance(given, Unknown):
            return given
        default = None if given else self.defaults.get(address)
        # A default never stands in for production.
        if names_a_stage(address.name) and (default is None or is_environment(default.spelling())):
            if self.launch.stage:
                return Scalar(self.launch.stage, source)
            self.meet([address], [default.spelling()] if default else [])
        elif default:
            return default
        elif not given and self._is_unset(address):
            return Value(source, (address,))
        return Unknown(address.name, "is set at deploy time", source, (address,))

    def _is_unset(self, address: Address) -> bool:
        if address.scope == CONTEXT:
            return True
        is_preset = self.has_unread_file or re.match(table("programs")["stages"]["preset"], address.name)
        return self.launch.is_scripted and not is_preset and not self._is_in_scripts(address.name)

    def meet(self, refs: Iterable[Address], words: Iterable[str], is_table: bool = False) -> None:
        """A value with these refs is compared with the words, or picks one of them from a table."""
        for address in (ref for ref in refs if ref.kind == INPUT):
            known, new = self._words.get(address, []), [word for word in words if word]
            self._words[address] = list(dict.fromkeys((*new, *known) if is_table else (*known, *new)))

    def choices(self) -> dict[Address, list[str]]:
        """The inputs that choose a stage and are not set, each with the values that the program knows."""
        return {
            address: words
            for address, words in self._words.items()
            if names_a_stage(address.name) or any(map(is_environment, words))
        }
