"""Finding a word's rules, and ordering rules by strength."""

import difflib
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.rules.rule_set import antecedent_texts

_Z = 1.96
_SUGGESTIONS = 5


def ordered(rules: pa.Table, order: str = "strength") -> pa.Table:
    """Sort rules by descending `strength`, `confidence` or `count`, or by `word`.

    Ties go to the stronger rule, then to the shorter antecedent.
    """
    keys = {
        "strength": _strength(rules["count"].to_numpy(), rules["antecedent_count"].to_numpy()),
        "length": pc.list_value_length(rules["antecedent"]),
        "channels": antecedent_texts(rules),
        **{name: rules[name] for name in ("confidence", "count", "word", "source")},
    }
    names = dict.fromkeys([order, "strength", "length", "word", "channels", "source"])
    falling = ("strength", "confidence", "count")
    directions = [(name, "descending" if name in falling else "ascending") for name in names]
    return rules.take(pc.sort_indices(pa.table(keys), directions))


def of_word(rules: pa.Table, word: str) -> pa.Table:
    """The rules for a word, in any letter case."""
    spellings = [each for each in pc.unique(rules["word"]).to_pylist() if _folded(each) == _folded(word)]
    return rules.filter(pc.is_in(rules["word"], pa.array(spellings, pa.string())))


def near_words(rules: pa.Table, word: str) -> list[str]:
    """Words that have rules and are spelt like `word`, or start with it."""
    known, asked = {_folded(each): each for each in pc.unique(rules["word"]).to_pylist()}, _folded(word)
    # Rules hold lemmas, so "running" should lead to "run".
    stems = sorted((each for each in known if len(each) > 2 and asked.startswith(each)), reverse=True)
    longer = sorted(each for each in known if each.startswith(asked))
    near = dict.fromkeys([*stems, *difflib.get_close_matches(asked, known, cutoff=0.7), *longer])
    return [known[each] for each in near][:_SUGGESTIONS]


def no_rule_for(word: str, near: list[str]) -> str:
    hint = f"Near words: {', '.join(near)}." if near else "`storymine rules list --best` shows the words."
    return f"No rule gives {word!r}. {hint}"


def first_of_each_word(rules: pa.Table) -> pa.Table:
    return rules.take(pc.index_in(pc.unique(rules["word"]), rules["word"]))


def best_distinct(rules: pa.Table, limit: int) -> list[dict[str, Any]]:
    """Return the strongest rules, skipping any whose antecedent is a subset or superset of a chosen one's."""
    chosen: list[dict[str, Any]] = []
    for rule in ordered(rules).to_pylist():
        channels = set(rule["antecedent"])
        earlier = (set(each["antecedent"]) for each in chosen)
        if len(chosen) < limit and not any(channels <= each or each <= channels for each in earlier):
            chosen.append(rule)
    return chosen


def _strength(count: np.ndarray, photos: np.ndarray) -> np.ndarray:
    """The lower end of the confidence's 95% Wilson interval, which puts 95 of 100 before 3 of 3."""
    spread = _Z * np.sqrt(count * (1 - count / photos) + _Z**2 / 4)
    return (count + _Z**2 / 2 - spread) / (photos + _Z**2)


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word.strip()).casefold()
