"""The rule set that a command means: a file's, a model's, or the one that the workspace used last."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from storymine.errors import InputError
from storymine.pipeline.rules.importing import kept_copy
from storymine.readers.rule_files import read_rule_file
from storymine.rules.rule_set import Channels, RuleSet
from storymine.schemas import FEATURES, RULES, SEEN_WORDS, TABLES, TEXT_TRANSACTIONS, WEIGHTED_RULES
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part, Tables
from storymine.store.trained import storyteller_folder
from storymine.store.workspace import Workspace
from storymine.vision.seen.vocabulary import shipped_vocabulary


@dataclass(frozen=True)
class ChosenRules:
    rule_set: RuleSet
    mined_from: dict[Part, int]
    """The parts that the rules were mined from, with their table versions. Empty for a file or a model."""


def find_rules(workspace: Workspace, file: Path | None = None, model: str | None = None) -> ChosenRules:
    if file and model:
        raise InputError("Give --file or --model, not both.")
    if file:
        return ChosenRules(read_rule_file(file.expanduser()), {})
    return ChosenRules(_rules_of_model(workspace, model), {}) if model else _latest_rules(workspace)


def channels_of(tables: Tables, images: Part) -> Channels:
    """Describe the network behind a part of `features` or `image_transactions`.

    Imported transactions name no network, and their `top_k` is the length of the longest.
    """
    if images.table is FEATURES:
        made_by = tables.first(images, ["backbone", "revision", "size"]) or {}
        return Channels(made_by.get("backbone"), made_by.get("revision"), made_by.get("size"), None)
    record = tables.record(images)
    if not record or not record.inputs:
        lengths = pc.list_value_length(tables.read(images, ["channels"])["channels"])
        return Channels(None, None, None, pc.max(lengths).as_py() or 0)
    if seen := _seen_settings(tables, images):
        return Channels.of_seen_words(seen["vocabulary"], record.settings["top_k"])
    return replace(channels_of(tables, _part(record.inputs[0])), top_k=record.settings["top_k"])


def _latest_rules(workspace: Workspace) -> ChosenRules:
    state, tables = workspace.state(), workspace.tables
    kinds = (TABLES[name] for name in reversed(state.last_keys) if name in (RULES.name, WEIGHTED_RULES.name))
    table = next(kinds, RULES)
    part = Part(table, key=state.last_keys.get(table.name, ""))
    record = tables.record(part)
    if record is None:
        raise InputError(f"{workspace.folder} holds no rules. Mine some: storymine mine")
    if "file" in record.settings:
        return ChosenRules(read_rule_file(kept_copy(workspace, part)), {})
    rules = tables.read(part)
    if not len(rules):
        bounds = "--min-count or --min-confidence of `mine`" if table is RULES else "concepts.sparsity"
        raise InputError(f"The last mining found no rule. Lower {bounds}.")
    mined_from = {_part(snapshot): snapshot.version for snapshot in record.inputs}
    images = [each for each in mined_from if each.table is not TEXT_TRANSACTIONS]
    files = {name: each.transactions for name, each in state.datasets.items() if each.transactions}
    names = (Path(files[x.dataset].path).stem if x.dataset in files else x.dataset for x in images)
    # Data sets are named after their files, so different ones often share a name.
    source = f"{'+'.join(names)}@{str(record.digest)[:8]}"
    channels = max((channels_of(tables, each) for each in images), key=lambda each: bool(each.revision))
    build = RuleSet.of if table is RULES else RuleSet.of_weighted
    rule_set = build(rules, source, channels)
    if seen := _seen_settings(tables, images[0]):
        vocabulary = shipped_vocabulary().with_things(seen["words"])
        if vocabulary.fingerprint == seen["vocabulary"]:  # an upgrade may have changed the channels' numbers
            rule_set = rule_set.named([entry.phrase for entry in vocabulary.entries])
    return ChosenRules(rule_set, mined_from)


def _seen_settings(tables: Tables, images: Part) -> dict[str, Any] | None:
    """The settings of the seen words that a part was made from, or None if it was made from none."""
    record = tables.record(images)
    seen = [part for part in map(_part, record.inputs if record else ()) if part.table is SEEN_WORDS]
    return made.settings if seen and (made := tables.record(seen[0])) else None


def _rules_of_model(workspace: Workspace, model: str) -> RuleSet:
    from storymine.evidence.rule_sets import rule_set_of  # PyTorch takes seconds to import
    from storymine.telling.bundle import Bundle

    with storyteller_folder(workspace, model) as (folder, uri):
        bundle = Bundle.within(folder, uri)
    if (rules := rule_set_of(bundle.evidence.values(), uri)) is None:
        raise InputError(f"{model} has no rules: it was trained without any.")
    return rules


def _part(snapshot: Snapshot) -> Part:
    name, _, key = snapshot.path.partition("/")
    return Part(TABLES[name], snapshot.dataset, key)
