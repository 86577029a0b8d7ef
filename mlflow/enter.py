"""Every entry point of `MLproject`: a storymine command, run as if typed where `mlflow run` was.

Usage: enter.py COMMAND [--PARAMETER VALUE]...
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil
from mlflow import MlflowClient, get_tracking_uri
from typer.main import get_command

from storymine.cli import app

_LONGEST_NOTE = 7900  # a tag holds 8,000 characters


def command_line(name: str, parameters: dict[str, str]) -> list[str]:
    """Turn MLflow's parameters, which are strings and cannot be repeated, into arguments of `storymine`."""
    command: Any = get_command(app)
    for word in name.split():
        command = command.commands[word]
    known = {each.opts[0].removeprefix("--"): each for each in command.params}
    arguments = name.split()
    for key, value in parameters.items():
        parameter = known.get(key) or known.get(key.replace("_", "-"))
        if parameter is None:
            raise ValueError(f"`{name}` has no parameter {key!r}. It has: {', '.join(known)}.")
        values = shlex.split(value) if parameter.multiple or parameter.nargs == -1 else [value]
        arguments += [word for each in values if each for word in _arguments_for(parameter, each)]
    return arguments


def _arguments_for(parameter: Any, value: str) -> list[str]:
    if parameter.param_type_name == "argument":
        return [value]
    if not parameter.is_flag:
        return [f"{parameter.opts[0]}={value}"]
    if value.lower() not in ("true", "false"):
        raise ValueError(f"{parameter.opts[0]} takes true or false, not {value!r}.")
    return parameter.opts[:1] if value.lower() == "true" else parameter.secondary_opts[:1]


def take_project_run(users_variables: dict[str, str]) -> tuple[str, str]:
    """Return the store and id of the run that `mlflow run` made, and unset the variables that MLflow set."""
    store = os.environ.pop("MLFLOW_TRACKING_URI")
    # MLflow exports its default store if the user named none. Models then belong in the workspace's.
    if "MLFLOW_TRACKING_URI" in users_variables or store != get_tracking_uri():
        os.environ["MLFLOW_TRACKING_URI"] = store
    # storymine keeps runs of its own, which it can resume, in an experiment of its own.
    del os.environ["MLFLOW_EXPERIMENT_ID"]
    return store, os.environ.pop("MLFLOW_RUN_ID")


def main(name: str, *pairs: str) -> int:
    parameters = {key.removeprefix("--"): value for key, value in zip(pairs[::2], pairs[1::2], strict=True)}
    try:
        arguments = command_line(name, parameters)
    except ValueError as error:
        print(f"storymine: {error}", file=sys.stderr)
        return 2
    # MLflow starts this script in the project's folder, and does not pass on the user's working directory.
    caller = psutil.Process(os.getppid())
    os.chdir(caller.cwd())
    store, run_id = take_project_run(caller.environ())

    storymine = Path(sys.executable).with_name("storymine")
    done = subprocess.run([storymine, *arguments], stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    note = f"$ {shlex.join(['storymine', *arguments])}\n{done.stdout}"
    MlflowClient(store).set_tag(run_id, "mlflow.note.content", f"```\n{note[:_LONGEST_NOTE]}\n```")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
