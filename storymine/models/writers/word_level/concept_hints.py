"""A bias on the logits of the words that are forms of a photo's concepts."""

import torch
from torch import Tensor, nn

from storymine.models.batch import Batch, by_form
from storymine.text.vocabulary import END, Vocabulary


class ConceptHints(nn.Module):
    """logitᵥ += g(h) log(1 + sᵥ / rᵥ), for each word v that is a form of a concept with the score sᵥ.

    rᵥ is how often a sentence has that lemma, so the hint is near the log of how much likelier the photo
    makes the word. The gate g learns where in a sentence that matters.
    """

    def __init__(self, vocabulary: Vocabulary, hidden: int) -> None:
        super().__init__()
        self.inputs = vocabulary.inputs
        self.lemmas = nn.Buffer(torch.tensor(vocabulary.lemma_numbers()), persistent=False)
        self.rates = nn.Buffer(torch.ones(vocabulary.outputs))
        self.gate = nn.Linear(hidden, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, 0.5)

    @torch.no_grad()
    def start_from_frequencies(self, counts: Tensor) -> None:
        by_lemma = torch.zeros(self.inputs).index_add_(0, self.lemmas, counts.float())
        self.rates.copy_((by_lemma[self.lemmas] + 1) / counts[END])

    def of(self, batch: Batch) -> Tensor:
        """[P, outputs]: log(1 + s / r) for each photo and output word."""
        scores = by_form(batch.scores_by_word(self.inputs), self.lemmas)
        return (scores / self.rates).log1p().to(scores)

    def forward(self, logits: Tensor, states: Tensor, hints: Tensor) -> Tensor:
        return torch.addcmul(logits, self.gate(states), hints)
