"""Loading a user's own encoder, attention or decoder class from its import path."""

import hashlib
import inspect
from importlib.metadata import packages_distributions, version
from pathlib import Path
from pkgutil import resolve_name

from torch import nn

from storymine.errors import InputError


def own_class(path: str) -> type[nn.Module]:
    try:
        found = resolve_name(path)
    except (AttributeError, SyntaxError) as error:
        raise InputError(f"{path} cannot be imported: {error}.") from None
    except ImportError as error:
        raise InputError(
            f"{path} cannot be imported: {error}. Install its package beside storymine, or add its folder "
            "to PYTHONPATH."
        ) from None
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(f"{path} is not a subclass of torch.nn.Module.")
    return found


def source_digest(path: str) -> str:
    """A hash of the file that defines the class, so that editing the file trains the model again."""
    return hashlib.sha256(Path(inspect.getfile(own_class(path))).read_bytes()).hexdigest()[:16]


def requirements(paths: list[str]) -> list[str]:
    """The installed distributions that hold the classes, as pip names them."""
    packages = {own_class(path).__module__.partition(".")[0] for path in paths}
    owners = packages_distributions() if packages else {}
    return sorted({f"{name}=={version(name)}" for package in packages for name in owners.get(package, ())})
