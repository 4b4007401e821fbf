"""Parameters and secrets: where Terraform writes them, and where it reads them."""

from collections.abc import Iterator
from functools import partial

from connguard import catalog
from connguard.adapters.platforms.env_entries import in_secret
from connguard.adapters.terraform.references import ignores, referenced
from connguard.formats.secret_names import secret_named
from connguard.model.facts import Alias, Fact
from connguard.model.values import Unknown, Value
from connguard.terraform.interface import Resource, Root

_NAMED_BY = catalog.table("terraform")["secret_names"]
_CONTENT = catalog.table("terraform")["secret_content"]
_MOST_STEPS = 4  # a data source, a version, a secret, and a parameter that holds a secret's name


def written(resource: Resource, root: Root) -> Iterator[Fact]:
    """A parameter or a secret's version. It also answers for the secret to which it belongs."""
    if _holds_content(resource):
        chain, name = _chain(resource, root)
        owners = [each.at() for each in chain[1:] if not _holds_content(each)]
        yield Alias((resource.at(), *owners, secret_named(name)), partial(_content, resource))


def read(resource: Resource, root: Root) -> Iterator[Fact]:
    """A data source, which stands for whatever is written under its name."""

    def content() -> Value:
        return in_secret(_name(resource), _chain(resource, root)[1])

    yield Alias((resource.at(),), content)


def secret_at(reference: Value, root: Root) -> Unknown:
    """The content of the secret that a name, an ARN or a reference points at."""
    if isinstance(reference, Unknown) and reference.options:
        options = tuple(secret_at(option, root) for option in reference.options if option.present)
        refs = tuple(ref for option in options for ref in option.refs)
        if len(options) > 1:
            return Unknown(reference.name, reference.why, reference.source, refs, options)
    secrets = referenced(reference, root, *_NAMED_BY) if reference.text() is None else []
    return in_secret(reference, _chain(secrets[0], root)[1] if secrets else "")


def _name(resource: Resource) -> Value:
    return resource.body.child(_NAMED_BY[resource.type]).otherwise(resource.body.child("arn"))


def _chain(resource: Resource, root: Root) -> tuple[list[Resource], str]:
    """The resources from this one to the one that has the secret's name, and that name."""
    chain = [resource]
    for _ in range(_MOST_STEPS):
        name = _name(chain[-1])
        further = referenced(name, root, *_NAMED_BY) if isinstance(name, Unknown) else []
        if not further:
            break
        chain.append(further[0])
    return chain, _name(chain[-1]).spelling() or chain[-1].id


def _holds_content(resource: Resource) -> bool:
    return any(key in resource.body.entries() for key in _CONTENT)


def _content(resource: Resource) -> Value:
    """Under ignore_changes the written value is a placeholder, though what it refers to still shows the link."""
    given = (resource.body.child(key) for key in _CONTENT if key in resource.body.entries())
    content = next((value for value in given if value.present), Value(resource.source))
    if not content.present or (content.text() is not None and not content.refs and ignores(resource, *_CONTENT)):
        return Unknown(resource.address, "is changed outside Terraform", content.source)
    return content
