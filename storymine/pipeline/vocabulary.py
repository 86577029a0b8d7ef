"""The nouns of a workspace's training text that the vocabulary of seen words lacks."""

from collections import Counter
from random import Random

import pyarrow.compute as pc

from storymine.evaluation.metrics.noun_phrases import noun_phrases
from storymine.pipeline.plan import Plan
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.text.plain_words import is_plain
from storymine.text.sensitive import SENSITIVE
from storymine.vision.seen.vocabulary import shipped_vocabulary, stems

_MOST_SENTENCES, _LEAST_COUNT = 10_000, 2


def missing_nouns(plan: Plan) -> Counter[str]:
    """Count the sentences that have each such noun, in a sample. Singular and plural count as one."""
    plan.require_data(datasets := plan.settings.data.train)
    tables = (plan.tables.read(Part(STORIES, name), ["split", "sentences"]) for name in datasets)
    stories = (rows.filter(pc.field("split") == "train")["sentences"] for rows in tables)
    sentences = sorted({text for each in stories for text in pc.list_flatten(each).to_pylist()})
    drawn = Random(0).sample(sentences, min(len(sentences), _MOST_SENTENCES))
    vocabulary, spellings = shipped_vocabulary(), dict[tuple[str, ...], Counter[str]]()
    for phrases in noun_phrases(drawn):
        for noun in {phrase.split()[-1] for phrase in phrases}:
            if noun.isalpha() and not (is_plain(noun) or noun in SENSITIVE or any(vocabulary.mentions(noun))):
                spellings.setdefault(stems(noun), Counter())[noun] += 1
    totals = {each.most_common(1)[0][0]: each.total() for each in spellings.values()}
    return Counter({noun: count for noun, count in sorted(totals.items()) if count >= _LEAST_COUNT})
