"""The arguments that every Spark job and trainer script takes."""

import argparse
from pathlib import Path

from storymine.conf.loading import load_settings
from storymine.pipeline.plan import Plan
from storymine.store.workspace import Workspace


def script_parser(description: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--workspace", type=Path, default=Path("workspace"))
    parser.add_argument("--config", help="a preset or a YAML file")
    parser.add_argument("--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE")
    return parser


def plan_from(arguments: argparse.Namespace) -> Plan:
    return Plan(Workspace(arguments.workspace), load_settings(arguments.config, arguments.overrides))
