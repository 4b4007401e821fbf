"""One Terragrunt unit as a root module."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from connguard.files.tree import join
from connguard.formats.hcl.outline import Outline, outline
from connguard.model import findings
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Map, Unknown, Value, alternatives
from connguard.terraform.context import Context
from connguard.terraform.evaluate import SourceRoot
from connguard.terraform.functions.files import exists
from connguard.terraform.interface import Resource
from connguard.terraform.module import Module, Site, unavailable_outputs
from connguard.terraform.package import Package, terraform_files
from connguard.terraform.sources import Sources, is_local, own_folder, public_name
from connguard.terraform.terragrunt.configuration import Configuration
from connguard.terraform.var_files import Inputs, automatic_var_files, read_generated

_GET_ENV = regex(r'get_env\("(\w+)"\)')
_DEPLOYS = regex(r'^[ \t]*(?:resource|module)\s+"', re.MULTILINE)
_LOADED_BY_ITSELF = regex(r"terraform\.tfvars|[^/]*\.auto\.tfvars")


def local_source(configuration: Configuration) -> str | None:
    """Of a choice between a release and the working copy, the working copy."""
    folders = {_folder_named(configuration.context, option) for option in alternatives(configuration.module_source)}
    folders.discard(None)
    return folders.pop() if len(folders) == 1 else None


def _folder_named(context: Context, source: Value) -> str | None:
    if own := own_folder(context.tree, context.folder, source.text() or ""):
        return own
    written = (source.text() or "").partition("?")[0]
    folder = context.resolve(written, context.folder) if written and ":" not in written else None
    return folder if folder and (is_local(written) or context.tree.is_folder(folder)) else None


class Unit(SourceRoot):
    def __init__(self, configuration: Configuration, env: Mapping[str, Value], variables: Mapping[str, Value]) -> None:
        self._configuration, context = configuration, configuration.context
        self._remote: list[Resource] = []
        sources, site = Sources(context), Site()
        self._generated_variables: dict[str, Mapping[str, Value]] = {}
        package = self._package(sources)
        if package.tree is not context.tree:
            site = Site(call=configuration.module_source.source)
        else:
            context.search_folders = [context.folder, package.folder]
        folders = dict.fromkeys(reversed(context.search_folders))
        written = self._generated_variables
        var_files = [
            path
            for folder in folders
            for path in automatic_var_files(context.tree, folder, written if folder == context.folder else ())
        ]
        from_env = {name.removeprefix("TF_VAR_"): value for name, value in env.items() if name.startswith("TF_VAR_")}
        inputs = Inputs(
            context,
            [*var_files, *self._var_files()],
            variables,
            lambda name: from_env.get(name) or configuration.inputs.child(name),
            {join(context.folder, name): values for name, values in written.items()},
        )
        super().__init__(Module(sources, package, inputs.get, site))

    def _package(self, sources: Sources) -> Package:
        """Terragrunt copies the unit's own files over the module's."""
        context, source = sources.context, self._configuration.module_source
        folder = local_source(self._configuration)
        files = terraform_files(context.tree, folder) if folder else []
        if isinstance(source, Unknown):
            message = (
                f"The module of a Terragrunt unit is not known: {source.reason}. "
                "Set what it depends on under `environments` in connguard.yaml."
            )
            variable = found[1] if (found := _GET_ENV.search(source.reason)) else "<NAME>"
            closing = findings.Declaration("environments", "<name>", (("env", f"{{{variable}: <value>}}"),))
            context.report(findings.gap(Rule.UNREADABLE_MODULE, source.reason, message, source.source, closing))
        elif source.present and not files:
            written = source.spelling()
            if stand_in := sources.stand_in(written, None):
                return stand_in
            if is_local(written):
                context.report_unreadable_module(
                    context.folder, "its source is not a module in the repository", self._place
                )
            else:
                self._remote.append(self._call_of(public_name(written)))
        by_name = {path.rpartition("/")[2]: path for path in (*files, *terraform_files(context.tree, context.folder))}
        generated = dict(self._generated(by_name))
        kept = [path for name, path in by_name.items() if name not in generated]
        return Package(context.tree, folder or context.folder, kept, context.report_unreadable, generated)

    @property
    def _place(self) -> Source:
        return Source(self._configuration.file)

    def _call_of(self, source: str) -> Resource:
        context, configuration = self._configuration.context, self._configuration
        name = context.absolute(context.folder).rpartition("/")[2]
        inputs = configuration.inputs.otherwise(Map({}, self._place))
        return Resource(context.id_of(f"module.{name}"), f"module.{name}", source, name, inputs, self._place)

    def _var_files(self) -> list[str]:
        context, found = self._configuration.context, []
        for written, is_required in self._configuration.var_files():
            path = context.resolve(text, context.folder) if (text := written.text()) else None
            if path and (is_required or exists(context, path)):
                found.append(path)
            elif path is None:
                self._report_unread(
                    "one of its var files has a path that is unknown or outside the repository", written
                )
        return found

    def _generated(self, existing: Collection[str]) -> Iterator[tuple[str, Outline]]:
        """The Terraform files that `generate` blocks write, by name. They are cited where their text is written."""
        for block in self._configuration.merged_blocks("generate").values():
            name, contents = block.child("path").spelling(), block.child("contents")
            if block.child("disable").flag() or (name in existing and block.child("if_exists").text() != "overwrite"):
                continue
            if name.endswith((".tf", ".tofu")) and (text := contents.text()) is not None:
                yield name, outline(text, *(contents.source or self._place)[:2])
            elif _LOADED_BY_ITSELF.fullmatch(name) and self._takes_variables(name, contents):
                continue
            elif ".tfvars" in name or _DEPLOYS.search(contents.spelling()):
                self._report_unread("it generates variables, or resources that are only partly known", block)

    def _takes_variables(self, name: str, contents: Value) -> bool:
        try:
            self._generated_variables[name] = read_generated(self._configuration.context.tree, contents)
        except UnreadableError:
            return False
        return True

    def _report_unread(self, cause: str, value: Value) -> None:
        context, file = self._configuration.context, self._configuration.file
        message = f"{file} was not read in full: {cause}. Use plain files or inputs, or scan the unit's plan."
        source = value.source or self._place
        context.report(findings.gap(Rule.UNREADABLE_MODULE, file, message, source, findings.excluding(file)))

    def remote_modules(self) -> Sequence[Resource]:
        return [*self._remote, *super().remote_modules()]

    def outputs(self) -> Value:
        if self._remote:
            return unavailable_outputs(self._remote[0], self._remote[0].id)
        if not self.module.package.names("output"):
            return Unknown(f"the outputs of {self.folder}", "could not be read", self._place)
        return super().outputs()

    def backend(self) -> Value:
        state = self._configuration.remote_state
        if not state.present:
            return super().backend()
        return Map({"type": state.child("backend"), "config": state.child("config")}, state.source)
