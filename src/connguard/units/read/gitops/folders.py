"""What Flux and Argo CD deploy when they are pointed at a folder."""

from connguard.files.tree import Tree, folder_of
from connguard.formats import kustomization
from connguard.units.file_names import is_yaml
from connguard.units.find.scope import enclosing
from connguard.units.kinds import is_manifest


def contents(tree: Tree, folder: str, recurse: bool = True) -> list[str]:
    """The folder itself if it is a kustomization, else the manifests and outermost kustomizations in it."""
    if kustomization.file_in(tree, folder):
        return [folder]
    files = [path for path in tree.below(folder) if recurse or folder_of(path) == folder]
    nested = {at for at in set(map(folder_of, files)) if kustomization.file_in(tree, at)}
    outermost = [at for at in sorted(nested) if not enclosing(folder_of(at), nested)]
    loose = (path for path in files if is_yaml(path) or path.endswith(".json"))
    return [
        *(path for path in loose if not enclosing(folder_of(path), nested) and is_manifest(tree, path)),
        *outermost,
    ]
