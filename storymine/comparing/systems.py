"""From what a user names (versions, aliases, runs and files) to a line-up of systems."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation import reference_sets
from storymine.evaluation.human_row import HUMANS
from storymine.evaluation.levels import Level, are_captions
from storymine.evaluation.lineup import Lineup, alone, line_up
from storymine.evaluation.matching import Output, Pairing, pair
from storymine.evaluation.mismatch import mismatch_notes
from storymine.evaluation.reference_sets import ReferenceSet, read_references
from storymine.readers.predictions import read_entries
from storymine.store.registry import Registry
from storymine.store.trained import Trained, all_trained, find_trained
from storymine.store.workspace import Workspace

Source = Path | Trained


@dataclass(frozen=True)
class Choices:
    """The user's scoring options. For each that is None, the models' own references and settings decide."""

    references: Path | None = None
    dataset: str | None = None
    split: str | None = None
    """None means test, or val if a model was not scored on test stories."""
    level: Level | None = None
    drop_punctuation: bool | None = None
    common: bool = False
    captions: Path | None = None
    training: Path | None = None
    columns: Mapping[str, str] | None = None
    """The user's column for each role, in a table of predictions."""
    reference_columns: Mapping[str, str] | None = None


def line_up_systems(workspace: Workspace, specs: Sequence[str], choices: Choices) -> Lineup:
    """Line up the systems that `specs` name, each as SOURCE or NAME=SOURCE. The default is every version."""
    return line_up_sources(workspace, name_systems(Registry(workspace), specs), choices)


def line_up_sources(
    workspace: Workspace, systems: Mapping[str, Sequence[Source]], choices: Choices
) -> Lineup:
    """Line up named systems, each of which has one source for each seed."""
    pairings, level, drops = _paired(workspace, systems, choices)
    return _described(line_up(pairings, level, drops, choices.common), systems, choices)


def single_system(workspace: Workspace, spec: str, choices: Choices) -> tuple[Lineup, Pairing]:
    systems = name_systems(Registry(workspace), [spec])
    pairings, level, drops = _paired(workspace, systems, choices)
    ((name, (pairing,)),) = pairings.items()
    return _described(alone(name, pairing, level, drops), systems, choices), pairing


def find_source(registry: Registry, spec: str) -> Source:
    path = Path(spec).expanduser()
    if path.exists() and not path.is_dir():
        return path
    if trained := find_trained(registry, spec):
        return trained
    if spec.lower() == "starter":
        if scored := [each for each in all_trained(registry) if each.name == "starter"]:
            return scored[-1]
        raise InputError("The starter has no scores here yet. Make them: storymine run --config starter")
    where = "MLflow" if registry.server else "this workspace"
    raise InputError(
        f"{spec} is not a file, nor a storyteller's version, alias or run in {where}. "
        "`latest` is the newest, and `storymine promote` names a champion."
    )


def name_systems(registry: Registry, specs: Sequence[str]) -> dict[str, list[Source]]:
    """Group sources into systems: those given one name, and trainings that differ only in their seed."""
    named = [_named_source(registry, spec) for spec in specs] or [("", x) for x in all_trained(registry)]
    if not named:
        raise InputError("There is no registered model. Train one, or name files or another --workspace.")
    groups: dict[tuple[str, object], list[Source]] = {}
    for number, (name, source) in enumerate(named):
        seeds: object = None if name else number
        if not name and isinstance(source, Trained):
            seeds = source.tags.get("seed_group", number)
            if any(_seed(each) == _seed(source) for each in groups.get((name, seeds), ())):
                seeds = number
        if source in groups.setdefault((name, seeds), []):
            raise InputError(f"{name} is given the same stories twice, as if they were two seeds. Drop one.")
        groups[name, seeds].append(source)

    stems = Counter(path.stem for path in {source for _, source in named if isinstance(source, Path)})
    systems: dict[str, list[Source]] = {}
    for (name, _), sources in groups.items():
        name = name or _label(sources, stems)
        free = (name if number == 1 else f"{name} ({number})" for number in range(1, len(groups) + 2))
        systems[next(each for each in free if each not in systems and each != HUMANS)] = sources
    return systems


def _named_source(registry: Registry, spec: str) -> tuple[str, Source]:
    name, _, source = spec.partition("=")
    if not source or Path(spec).exists():
        name, source = "", spec
    return name.strip(), find_source(registry, source)


def _seed(source: Source) -> str | None:
    return source.parameters.get("seed") if isinstance(source, Trained) else None


def _label(sources: Sequence[Source], stems: Mapping[str, int]) -> str:
    first = sources[0]
    if isinstance(first, Path):
        return first.stem if stems[first.stem] == 1 else f"{first.absolute().parent.name}/{first.name}"
    return f"{first.name} {', '.join(each.mark for each in sources if isinstance(each, Trained))}"


def _paired(
    workspace: Workspace, systems: Mapping[str, Sequence[Source]], choices: Choices
) -> tuple[dict[str, list[Pairing]], Level, bool]:
    models = [source for sources in systems.values() for source in sources if isinstance(source, Trained)]
    split = choices.split or ("val" if _untested(systems) else "test")
    own = {model.run_id: _own_output(workspace, model, split) for model in models}
    given = read_references(choices.references, choices.reference_columns) if choices.references else None
    if given is None and (choices.dataset or not models):
        given = reference_sets.workspace_references(workspace, choices.dataset, split)
    default = given or own[models[0].run_id].references

    def output(source: Source) -> Output:
        if isinstance(source, Path):
            return Output(source.name, read_entries(source, choices.columns), _with_texts(default, choices))
        found = own[source.run_id]
        return replace(found, references=_with_texts(given or found.references, choices))

    level = choices.level or _agreed([m.parameters["evaluation.level"] for m in models], "levels", "--level")
    at: Level = "sequence" if level == "sequence" else "album"
    pairings = {name: [pair(output(each), at) for each in sources] for name, sources in systems.items()}
    drops = choices.drop_punctuation
    if drops is None:
        flags = "--drop-punctuation or --keep-punctuation"
        recorded = _agreed([model.tags["punctuation"] for model in models], "punctuation", flags)
        raw = any(each.normalised for seeds in pairings.values() for each in seeds)
        if recorded:
            drops = recorded == "dropped"
        else:
            # Raw predictions are tokenised as the references were, which may have dropped punctuation.
            drops = are_captions(default.stories) or (raw and default.lacks_punctuation)
    return pairings, at, drops


def _untested(systems: Mapping[str, Sequence[Source]]) -> list[str]:
    """The systems with a model that has no test stories."""
    return [
        name
        for name, sources in systems.items()
        if any(isinstance(each, Trained) and not each.has("references/test.json") for each in sources)
    ]


def _agreed(values: Sequence[str], what: str, flag: str) -> str | None:
    if len(distinct := sorted(set(values))) > 1:
        raise InputError(
            f"These models were scored with different {what} ({' and '.join(distinct)}), so their results "
            f"cannot be ranked. {flag} scores them all again in one way."
        )
    return distinct[0] if distinct else None


def _own_output(workspace: Workspace, model: Trained, split: str) -> Output:
    origin = f"{model.name} {model.mark}"
    if not model.has(f"references/{split}.json"):
        cure = "Use --split val, or run it again with evaluation.score_test=true."
        if not model.has("references/val.json"):
            cure = "It is not a storyteller's finished run, or its artifacts were deleted."
        raise InputError(f"{origin} has no {split} stories. {cure}")
    with model.fetched("settings.json") as path:
        data = json.loads(path.read_bytes())["data"]
    with model.fetched(f"references/{split}.json") as path:
        references = replace(read_references(path), origin=f"{', '.join(data['score'])}, {split} split")
    references = reference_sets.with_datasets(references, workspace, data["train"], data["score"])
    with model.fetched(f"stories/{split}.json") as path:
        return Output(origin, read_entries(path), references)


def _with_texts(references: ReferenceSet, choices: Choices) -> ReferenceSet:
    if choices.captions:
        captions = partial(reference_sets.read_photo_captions, choices.captions)
        references = replace(references, captions=captions)
    if training := choices.training:
        references = replace(references, training=lambda: read_references(training).stories)
    return references


def _described(lineup: Lineup, systems: Mapping[str, Sequence[Source]], choices: Choices) -> Lineup:
    settings = {name: first.parameters for name, (first, *_) in systems.items() if isinstance(first, Trained)}
    notes = [*lineup.notes, *mismatch_notes(lineup), *_caveats(systems)]
    if not choices.split and (untested := _untested(systems)):
        notes.append(
            f"These are validation stories, since there are no test stories of {'; '.join(untested)}."
        )
    return replace(lineup, notes=notes, settings=settings)


def _caveats(systems: Mapping[str, Sequence[Source]]) -> Iterator[str]:
    """Yield the caveats about storymine's own models: seeds, overlap, graphs, stand-ins and the sample."""
    models = {name: sources[0] for name, sources in systems.items() if isinstance(sources[0], Trained)}
    if len(systems) == 1 and len(next(iter(systems.values()))) > 1:
        yield "These are seeds of one system. To test one against another, name them apart: a=MODEL b=MODEL."
    by_graphs: dict[str, list[str]] = {}
    for name, model in models.items():
        if "overlap" in model.tags:
            yield f"{name}: {model.tags['overlap']}"
        if "graphs" in model.tags:
            by_graphs.setdefault(model.tags["graphs"], []).append(name)
    for graphs, names in by_graphs.items():
        yield f"Scene graphs of {'; '.join(names)}: {graphs}."
    if names := [name for name, model in models.items() if model.tags.get("scores") == "stand-in"]:
        yield f"Stand-ins: {'; '.join(names)} saw captions or the references' words in place of photos."
    if any(model.tags.get("synthetic") == "True" for model in models.values()):
        yield "The built-in sample is synthetic: scores on it say nothing about real photos."
