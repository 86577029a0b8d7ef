"""Bonuses and penalties on a decoder's log probabilities, for grounding and against repetition."""

import torch
from torch import Tensor

from storymine.conf.settings import Steering
from storymine.models.batch import Batch, by_form
from storymine.models.search.cursor import Cursor
from storymine.text.vocabulary import END, Vocabulary

# A penalty and not a ban, so that a sentence with nothing more to say can still end.
_EARLY_END = 3.0


class Support:
    """How well each photo's evidence supports each output word, and the lemmas and kinds of those words."""

    def __init__(self, vocabulary: Vocabulary, batch: Batch) -> None:
        device = batch.concepts.device
        self.lemmas = torch.tensor(vocabulary.lemma_numbers(), device=device)
        self.nouns = torch.tensor(vocabulary.are_nouns(), device=device)
        self.endings = torch.tensor([END, *filter(None, map(vocabulary.number, ".!?"))], device=device)
        phrases = [vocabulary.encode_concepts(phrase.split()) for phrase in vocabulary.cliches]
        self.cliches = torch.tensor(phrases, dtype=torch.long, device=device).view(len(phrases), 3)
        by_word = batch.scores_by_word(vocabulary.inputs).float().scatter_(1, batch.labels, 1.0)
        forms = by_word[:, : vocabulary.outputs].clone()  # "skis" supports "ski" too
        by_word.scatter_reduce_(1, self.lemmas.expand_as(forms), forms, "amax")
        self.scores = by_form(by_word, self.lemmas) * self.nouns
        """[P, outputs]: a noun's score as a concept, or 1 as an object's label. Else 0."""
        self.guesses = self.nouns & (self.scores == 0)
        """[P, outputs]: the nouns that nothing in the photo supports."""


class SteeredCursor:
    """A `Cursor` whose log probabilities are changed as `Steering` says.

    A candidate's score is then its likelihood and its grounding together, all through the search.
    """

    def __init__(
        self, cursor: Cursor, settings: Steering, support: Support, rows: Tensor, others: Tensor
    ) -> None:
        """Steer the photos `rows`. `others` [S, L] has their stories' other sentences, each with its END."""
        self.sentences, self.device = cursor.sentences, cursor.device
        self._cursor, self._settings, self._support = cursor, settings, support
        self._gains, self._guesses = settings.grounding * support.scores[rows], support.guesses[rows]
        self._words, self._owners = others, torch.arange(len(rows), device=self.device)
        self._length = 0

    def advance(self, words: Tensor, parents: Tensor) -> Tensor:
        scores, settings, support = self._cursor.advance(words, parents), self._settings, self._support
        self._words = story = torch.cat([self._words[parents], words[:, None]], 1)
        self._owners = owners = self._owners[parents]
        if settings.grounding:
            named = words.new_zeros(len(words), int(support.lemmas.max()) + 1, dtype=torch.bool)
            named.scatter_(1, support.lemmas[story], True)
            scores += self._gains[owners].masked_fill_(named[:, support.lemmas], 0)
        if settings.guessing:
            scores -= settings.guessing * self._guesses[owners]
        if settings.cliches:
            hypotheses, which = (story[:, None, -2:] == support.cliches[:, :2]).all(-1).nonzero(as_tuple=True)
            nouns = support.cliches[which, 2]
            scores[hypotheses, nouns] -= settings.cliches * self._guesses[owners[hypotheses], nouns]
        if settings.variety:
            scores.scatter_add_(1, story, -settings.variety * ~torch.isin(story, support.endings))
        if self._length < settings.min_tokens:
            scores[:, support.endings] -= _EARLY_END
        self._length += 1
        if 0 < (size := settings.no_repeat) <= story.shape[1]:
            phrases = story.unfold(1, size, 1)
            begun = (phrases[..., :-1] == story[:, None, story.shape[1] - size + 1 :]).all(-1)
            hypotheses, places = (begun & (phrases != END).all(-1)).nonzero(as_tuple=True)
            scores[hypotheses, phrases[hypotheses, places, -1]] = -torch.inf
        return scores
