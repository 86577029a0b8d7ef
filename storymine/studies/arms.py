"""The trainings that a study calls for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from storymine.conf.settings import Settings
from storymine.conf.study import Size, Study, varied
from storymine.errors import InputError
from storymine.evidence.kinds import chosen_evidence, column_givers


@dataclass(frozen=True)
class Arm:
    """One variant at one size: a row of the report."""

    variant: str
    share: float | None
    seeds: list[Settings]

    @property
    def name(self) -> str:
        return self.variant if self.share is None else f"{self.variant}, {100 * self.share:g}%"


def arms(study: Study, config: str | None, overrides: Sequence[str], rules_from: Sequence[str]) -> list[Arm]:
    """List a study's arms. Each variant with concepts is repeated with the rules of each `rules_from` set."""
    if any(override.partition("=")[0].strip() == "seed" for override in overrides):
        raise InputError("A study sets each training's seed itself. Use --seeds.")
    variants = dict(study.variants)
    evidence = {name: chosen_evidence(varied(config, overrides, own)) for name, own in variants.items()}
    with_concepts = [name for name, kinds in evidence.items() if "concepts" in column_givers(kinds)]
    if rules_from and not with_concepts:
        raise InputError("--rules-from needs a study with a model that uses concepts.")
    for dataset in rules_from:
        for name in with_concepts:
            variants[f"{name}, rules of {dataset}"] = variants[name] | {"data.mine": [dataset]}

    def seeds(own: dict[str, object], size: Size | None) -> list[Settings]:
        sized = {"training.share": size.share, **size.set} if size else {}
        numbers = list(dict.fromkeys(study.seeds))[: size.seeds if size else None]
        return [varied(config, overrides, own, sized, {"seed": number}) for number in numbers]

    sizes: Sequence[Size | None] = sorted(study.sizes, key=lambda size: size.share) or [None]
    cases = product(sizes, variants.items())
    return [Arm(name, size.share if size else None, seeds(own, size)) for size, (name, own) in cases]
