"""Concepts from the class names and object labels that pretrained networks predict."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

Row = dict[str, Any]


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower().replace("hot dog", "hotdog"))


def named_concepts(words: Iterable[str], score: float, named_by: str) -> list[Row]:
    """Rows of `schemas.CONCEPT` that no rule gave. `named_by` is, for example, `the class “stone wall”`."""
    without_rule = {"antecedent": [], "count": 0, "antecedent_count": 0}
    return [{"word": word, "score": score, **without_rule, "named_by": named_by} for word in words]


def object_concepts(objects: Sequence[Row]) -> list[Row]:
    """Return the words of one photo's object labels as concepts, each from the first object that gives it.

    Several persons also give "people", which is what stories call them.
    """
    several = sum(each["label"] == "person" for each in objects) > 1
    concepts: dict[str, Row] = {}
    for each in objects:
        words = name_words(each["label"]) + ["people"] * (several and each["label"] == "person")
        for concept in named_concepts(words, each["score"], f"the object “{each['label']}”"):
            concepts.setdefault(concept["word"], concept)
    return list(concepts.values())


def merged(concepts: Iterable[Row]) -> list[Row]:
    """Keep each word's highest-scoring concept, in order of descending score.

    On a tie the earlier is kept.
    """
    best: dict[str, Row] = {}
    for concept in sorted(concepts, key=lambda each: (-each["score"], each["word"])):
        best.setdefault(concept["word"], concept)
    return list(best.values())
