"""What shows, inside Compose files, whether they are a developer's or are deployed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard.adapters.apps import parts
from connguard.adapters.apps.builds import is_a_server
from connguard.adapters.apps.compose import Project, context_of
from connguard.catalog.environments import is_production
from connguard.catalog.paths import is_source
from connguard.code.languages import language_of
from connguard.containers import images
from connguard.files.tree import Tree, is_within
from connguard.model.source import Source
from connguard.model.values import Map, Value


class Sign(NamedTuple):
    why: str
    source: Source | None


def names_a_stage(name: str) -> bool:
    """One of a developer's, as in Dockerfile.dev and .env.local."""
    return any(re.fullmatch(parts.facts_about("compose")["stages"], word) for word in parts.words_in(name))


class Signs:
    def __init__(self, tree: Tree, project: Project) -> None:
        self._tree, self._facts, self._services = tree, parts.facts_about("compose"), project.services
        self.servers = {name: one for name, one in self._services.items() if is_a_server(one.child("image").spelling())}
        self.applications = {
            name: service
            for name, service in self._services.items()
            if name not in self.servers
            and (service.child("build").present or not images.is_bystander(service.child("image").spelling()))
        }
        self.of_development = next(self._of_development(), None)
        self.of_scale = next(self._of_production(), None)
        self.of_deployment = self.of_scale or next(self._of_deployment(), None)
        self.open_port = None if self.of_scale else next(self._open_ports(), None)

    def _of_development(self) -> Iterator[Sign]:
        for name, service in self.applications.items():
            for volume in service.child("volumes").entries().values():
                if self._is_its_source(volume.child("source").text(), context_of(service.child("build"))):
                    yield Sign(f"{name} mounts its source", volume.source)
            if service.child("develop").present:
                yield Sign(f"{name} is rebuilt as its source changes", service.child("develop").source)
            command = service.child("command")
            if re.search(self._facts["reloaders"], " ".join(word.spelling() for word in parts.words_of(command))):
                yield Sign(f"{name} runs a development server", command.source)
            for built in (service.get("build", "target"), service.get("build", "dockerfile")):
                if names_a_stage(built.spelling()):
                    yield Sign(f"{name} is built for development", built.source)
            for variable, mode in self._modes(service):
                if re.fullmatch(self._facts["stages"], mode.spelling().lower()):
                    yield Sign(f"{name}'s {variable} is for development", mode.source)
            for file in service.child("env_file").elements():
                if names_a_stage(file.child("path").spelling().rpartition("/")[2]):
                    yield Sign(f"{name} reads a developer's env file", file.source)
        for name, service in self._services.items():
            if re.search(self._facts["mail_catchers"], service.child("image").spelling()):
                yield Sign(f"{name} stands in for an outside service", service.child("image").source)

    def _is_its_source(self, mounted: str | None, context: str | None) -> bool:
        """A folder of code, and not one of configuration, uploads or static files."""
        if mounted is None or (context is not None and is_within(context, mounted)):
            return mounted is not None
        below = [path.removeprefix(f"{mounted}/") for path in self._tree.below(mounted)[:200]]
        code = [path for path in below if language_of(path) and is_source(path)]
        return 2 * len(code) > len(below) and not re.search(r"conf|static|public|assets|script|plugin", mounted)

    def _modes(self, service: Value) -> Iterator[tuple[str, Value]]:
        variables = service.child("environment").entries().items()
        return ((name, value) for name, value in variables if re.fullmatch(self._facts["mode_variable"], name))

    def _of_production(self) -> Iterator[Sign]:
        for name, service in self.applications.items():
            for key in ("replicas", "update_config", "placement", "mode"):
                if (setting := service.get("deploy", key)).present:
                    yield Sign(f"{name} sets deploy.{key}", setting.source)
            if service.child("scale").present:
                yield Sign(f"{name} sets scale", service.child("scale").source)

    def _of_deployment(self) -> Iterator[Sign]:
        for name, service in self.applications.items():
            restart = service.child("restart").otherwise(service.get("deploy", "restart_policy"))
            if restart.present and restart.spelling() != "no" and restart.flag() is not False:
                yield Sign(f"{name} is restarted when it stops", restart.source)
            for file in service.child("env_file").elements():
                if any(map(is_production, parts.words_in(file.child("path").spelling().rpartition("/")[2]))):
                    yield Sign(f"{name} reads a production env file", file.source)
            for variable, mode in self._modes(service):
                if is_production(mode.spelling()):
                    yield Sign(f"{name}'s {variable} is for production", mode.source)
            image = service.child("image")
            if "/" in image.spelling() and not service.child("build").present:
                yield Sign(f"{name} runs a released image", image.source)

    @property
    def is_set_for_production(self) -> bool:
        modes = (mode for service in self.applications.values() for _, mode in self._modes(service))
        return any(is_production(mode.spelling()) for mode in modes)

    def _open_ports(self) -> Iterator[Sign]:
        """A port on loopback is for the host's operator, unless no service here is seen to use the server."""
        for name, server in () if self.is_set_for_production else self.servers.items():
            for port in server.child("ports").elements():
                address = port.child("host_ip") if isinstance(port, Map) else port
                if not (address.spelling().startswith(("127.", "[::1]")) and self._is_used(name)):
                    yield Sign(f"{name} publishes its port", port.source)

    def _is_used(self, server: str) -> bool:
        def uses(service: Value) -> bool:
            values = service.child("environment").entries().values()
            is_named = any(server in re.split(r"[^\w.-]+", value.spelling()) for value in values)
            return is_named or service.child("build").present or server in service.child("depends_on").entries()

        return any(map(uses, self.applications.values()))
