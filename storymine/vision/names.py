"""Concepts from the names that pretrained networks give to what they see."""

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
    """The words of one photo's objects. Stories call several persons people."""
    several = sum(each["label"] == "person" for each in objects) > 1
    return [
        concept
        for each in objects
        for concept in named_concepts(
            name_words(each["label"]) + ["people"] * (several and each["label"] == "person"),
            each["score"],
            f"the object “{each['label']}”",
        )
    ]


def merged(concepts: Iterable[Row]) -> list[Row]:
    """Each word's best concept, by falling score. Of two with one score, the earlier is kept."""
    best: dict[str, Row] = {}
    for concept in sorted(concepts, key=lambda each: (-each["score"], each["word"])):
        best.setdefault(concept["word"], concept)
    return list(best.values())
