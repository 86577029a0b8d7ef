"""The rules of a stored model, whichever of its evidence sources holds them."""

from collections.abc import Collection

from storymine.evidence.cnn import CnnVector
from storymine.evidence.protocol import EvidenceSource
from storymine.evidence.rules import MinedRules, Weighted
from storymine.evidence.seen import SeenWords
from storymine.evidence.seen_rules import SeenRules
from storymine.rules.rule_set import Channels, RuleSet


def rule_set_of(sources: Collection[EvidenceSource], origin: str) -> RuleSet | None:
    """A model's rules, with the network whose channels they name. None if it has no rules."""
    made_by = next((source.extractor for source in sources if isinstance(source, CnnVector)), None)
    name, revision, size = (made_by.backbone, made_by.revision, made_by.size) if made_by else (None,) * 3
    for source in sources:
        if isinstance(source, SeenRules):
            vocabulary = next(each.seeing.vocabulary for each in sources if isinstance(each, SeenWords))
            rules = RuleSet.of(
                source.rules, origin, Channels.of_seen_words(vocabulary.fingerprint, source.top_k)
            )
            return rules.named([entry.phrase for entry in vocabulary.entries])
        if isinstance(source, MinedRules):
            return RuleSet.of(source.rules, origin, Channels(name, revision, size, source.top_k))
        if isinstance(source, Weighted):
            return RuleSet.of_weighted(source.rules.table, origin, Channels(name, revision, size, None))
    return None
