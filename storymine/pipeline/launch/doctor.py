"""Checks of the installation. Each failed check says how to fix it."""

import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from storymine.errors import InputError, StageError
from storymine.hardware.device import gpu_faults, gpu_variables
from storymine.pipeline.launch.java_options import class_archive
from storymine.store.downloads import resources
from storymine.store.downloads.java import java_command, java_version, require_java

_FIX = "Run `storymine doctor --fix`."
_INSTALL_COMPILER = "Install it: `apt install g++`, `dnf install gcc-c++` or `xcode-select --install`."


@dataclass(frozen=True)
class CheckResult:
    name: str
    ok: bool
    detail: str
    """What was found, or what is wrong and how to fix it."""


def examine(
    fix: bool = False, working_on: Callable[[str], AbstractContextManager[object]] = nullcontext
) -> Iterator[CheckResult]:
    """Run every check, each inside `working_on(name)`. With `fix`, fetch and compile what is missing."""
    checks: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} ({sys.executable})",
        "Java": _java,
        "g++": lambda: _program("g++", _INSTALL_COMPILER),
        "ninja": lambda: _program("ninja", resources.INSTALL_ALL),
        "Delta jar": lambda: _delta(fix),
        "spaCy model": lambda: _spacy(fix),
        "DeepSpeed extension": lambda: _extension(fix),
        "Spark's classes": lambda: _class_archive(fix),
        "GPU": _gpu,
    }
    for name, check in checks.items():
        try:
            with working_on(name):
                result = CheckResult(name, True, check())
        except InputError as error:
            result = CheckResult(name, False, str(error))
        yield result


def _java() -> str:
    require_java()
    return f"{java_version()} ({java_command()})"


def _search_path() -> str:
    """Return PATH with pip's script folder first. Without an activated environment, only it has ninja."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def _program(name: str, cure: str) -> str:
    if found := shutil.which(name, path=_search_path()):
        return found
    raise InputError(f"{name} was not found. {cure}")


def _require_packages(*names: str) -> None:
    for name in names:
        if find_spec(name) is None:
            raise InputError(f"The package {name} is not installed. {resources.INSTALL_ALL}")


def _delta(fix: bool) -> str:
    _require_packages("pyspark", "delta")
    if not (fix or resources.has_delta_jars()):
        raise InputError(f"{resources.DELTA_PACKAGE} is not fetched yet. {_FIX}")
    return str(resources.delta_jars()[0].parent)


def _spacy(fix: bool) -> str:
    _require_packages("spacy")
    if not (fix or resources.has_spacy_model()):
        raise InputError(f"{resources.SPACY_MODEL} is not fetched yet. {_FIX}")
    return resources.spacy_model()


def _extension(fix: bool) -> str:
    _require_packages("deepspeed")
    # This needs a subprocess: DeepSpeed and the compiler write to stdout, which --json must keep clean.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "storymine.trainer.extension", "build" if fix else "look"],
        env=os.environ | gpu_variables() | {"PATH": _search_path()},
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        cause = next((line for line in lines if "error:" in line), " ".join(lines[-1:]))
        raise InputError(
            f"DeepSpeed's extension failed to load or compile: {cause.strip()}\n"
            "It needs g++ with OpenMP, ninja and Python's headers (`apt install python3-dev`). "
            "`python -m storymine.trainer.extension build` shows the compiler's whole output."
        )
    library = json.loads(done.stdout.splitlines()[-1])
    if library is None:
        return "not needed on this machine"
    if not Path(library).exists():
        raise InputError(f"It is not compiled yet. {_FIX}")
    return str(library)


def _class_archive(fix: bool) -> str:
    """Spark only starts sooner with the archive, so its lack is no failure."""
    try:
        _require_packages("pyspark")
        if fix and not class_archive().exists():
            from storymine.pipeline.launch.warming import warm_spark

            warm_spark()
        return str(class_archive()) if class_archive().exists() else f"They are not archived yet. {_FIX}"
    except (InputError, OSError, StageError) as error:
        return f"They are not archived, so Spark starts more slowly: {str(error).splitlines()[0]}"


def _gpu() -> str:
    faults = gpu_faults()
    found = [
        f"torch cannot use GPU {name} ({fault})" if fault else f"GPU {name} works"
        for name, fault in faults.items()
    ]
    if all(faults.values()):
        found = [*(found or ["none that torch can use (see `nvidia-smi`)"]), "everything runs on the CPU"]
    return "; ".join(found)
