"""Word classes, phrases and head nouns of tokenised sentences, from spaCy's dependency parse."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

from storymine.store.downloads.resources import spacy_model
from storymine.text.placeholders import BARE, KINDS, for_spacy

WORD_CLASSES = ("noun", "verb", "adjective", "adverb", "pronoun")
PHRASE_KINDS = ("np", "vp", "pp", "adjp", "advp")

# The keys are the first two letters of Penn Treebank tags.
_CLASS_OF_TAG = {
    "NN": "noun",
    "VB": "verb",
    "JJ": "adjective",
    "RB": "adverb",
    "PR": "pronoun",
    "WP": "pronoun",
}
# Each of VIST's placeholders stands for many names, so it is counted in no word class.
_PLACEHOLDERS = {*KINDS, *BARE}


@dataclass(frozen=True, slots=True)
class Parse:
    words: tuple[tuple[str, str], ...]
    """The (class, word) of each word that is in one of `WORD_CLASSES`."""
    phrases: tuple[tuple[str, str], ...]
    """The (kind, text) of each phrase. Phrases nest, and a word heads at most one."""
    head_nouns: tuple[str, ...]
    """Lemmas of the nouns that head a noun phrase."""


_parses: dict[str, Parse] = {}


def parse(sentences: Iterable[str]) -> dict[str, Parse]:
    """The parse of each distinct sentence. A process parses a sentence only once."""
    distinct = dict.fromkeys(sentences)
    # Sentences are sorted by length, since a batch takes the parser as long as its longest sentence.
    if new := sorted((sentence for sentence in distinct if sentence not in _parses), key=len):
        pipeline = _pipeline()
        from spacy.tokens import Doc

        read = ([for_spacy(word) if word in _PLACEHOLDERS else word for word in each.split()] for each in new)
        parsed = pipeline.pipe((Doc(pipeline.vocab, words) for words in read), batch_size=128)
        for sentence, tokens in zip(new, parsed, strict=True):
            _parses[sentence] = _describe(tokens, sentence.split())
    return {sentence: _parses[sentence] for sentence in distinct}


@cache
def _pipeline() -> Any:
    model = spacy_model()  # before the import, since its error says how to install spaCy
    import spacy

    return spacy.load(model, exclude=["ner", "senter"])


def _describe(tokens: Any, written: Sequence[str]) -> Parse:
    words, phrases, head_nouns = [], [], []
    for token, word in zip(tokens, written, strict=True):
        if not any(map(str.isalnum, word)):
            continue
        word_class = None if word in _PLACEHOLDERS else _CLASS_OF_TAG.get(token.tag_[:2])
        if word_class:
            words.append((word_class, word))
        if kind := _phrase_headed_by(token):
            phrases.append((kind, " ".join(written[_extent(token, kind)])))
            if kind == "np" and word_class == "noun" and token.pos_ != "PRON":
                head_nouns.append(token.lemma_.lower())
    return Parse(tuple(words), tuple(phrases), tuple(head_nouns))


def _phrase_headed_by(token: Any) -> str | None:
    """Return the kind of phrase that the token heads, if any.

    As in the Penn Treebank, a lone word before a noun, adjective or adverb is not a phrase of its own.
    """
    role = token.dep_
    if role in ("compound", "nmod", "aux", "auxpass") or (role in ("amod", "poss") and _is_alone(token)):
        return None
    match token.pos_:
        case "NOUN" | "PROPN" | "PRON" if role not in ("det", "predet"):
            return "np"
        case "VERB" | "AUX":
            return "vp"
        case "ADP" if not _is_alone(token):
            return "pp"
        case "ADJ":
            return "adjp"
        case "ADV" if token.head.pos_ not in ("ADJ", "ADV") or role != "advmod":
            return "advp"
    return None


def _is_alone(token: Any) -> bool:
    return not (token.n_lefts or token.n_rights)


def _extent(head: Any, kind: str) -> slice:
    """Return the span of a head and its dependents, up to any conjunction.

    A verb phrase starts at its verb.
    """
    before = [] if kind == "vp" else list(head.lefts)
    after = takewhile(lambda child: child.dep_ not in ("cc", "conj"), head.rights)
    parts = [child for child in (*before, *after) if child.dep_ != "punct"]
    start = min([head.i, *(part.left_edge.i for part in parts)])
    end = max([head.i, *(part.right_edge.i for part in parts)])
    while end > head.i and head.doc[end].is_punct:
        end -= 1
    return slice(start, end + 1)
