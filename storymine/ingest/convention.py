"""Whether a data set follows VIST's convention, in which "location" and "organization" stand for names."""

from collections.abc import Iterable

from storymine.schemas import STORIES
from storymine.store.tables import Part, Tables
from storymine.text.placeholders import BARE, PERSON

RECORDED_AS = "bare_placeholders"
"""The key under which ingest records the convention, in the lineage settings of `stories`."""


def follows_vist(sentences: Iterable[str]) -> bool:
    """Whether the text has `[male]` or `[female]`, but no bracketed `[location]` or `[organization]`."""
    text = "\n".join(sentence for sentence in sentences if "[" in sentence)
    return PERSON.search(text) is not None and not any(token in text for token in BARE.values())


def has_bare_placeholders(tables: Tables, dataset: str) -> bool:
    """Return the convention that ingest recorded or, if there is no record, infer it from the text."""
    part = Part(STORIES, dataset)
    if (record := tables.record(part)) and RECORDED_AS in record.settings:
        return record.settings[RECORDED_AS]
    batches = tables.batches(part, ["sentences"])
    return follows_vist(text for batch in batches for text in batch["sentences"].flatten().to_pylist())
