from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence

from storymine.conf.settings import Steering
from storymine.models.search.sampling import sample
from storymine.models.search.story_search import StorySearch
from storymine.models.writers.word_level.design import Design, StoredNetwork
from storymine.models.writers.word_level.padding import pad
from storymine.store.weights import stored_weights
from storymine.text.vocabulary import END, Vocabulary
from tests.plain_story_network import WIDTH, Photo, batch_of, random_sequences

# The numbers are those of `random_sequences`: its concepts are the first two words and the last three.
VOCABULARY = Vocabulary(
    ["dog", "ran", "dogs", "cakes", "we", "skateboarder"],
    ["cake", "y", "z"],
    lemmas={"dogs": "dog", "cakes": "cake"},
    nouns=["dog", "dogs", "cakes", "skateboarder"],
    cliches=["we ran dogs", "we we cakes", "ran we dog", "dog dog skateboarder"],
)
WORDS = list(map(VOCABULARY.number, VOCABULARY.written))


def network_of(seed, **options):
    torch.manual_seed(seed)
    sizes = StoredNetwork(hidden=8, embedding=6, output=7, **options)
    design = Design(network=sizes, feature_width=WIDTH, concept_scope="photo", concept_scores=True)
    network = design.build(VOCABULARY).eval()
    if not sizes.language_model:
        network.decoder.start_from_frequencies(torch.arange(9, 0, -1))
        network.decoder.output[-1].weight.data *= 6
    return network


def scored_sequences(seed):
    random = np.random.default_rng(seed)
    return [
        [replace(photo, scores=tuple(random.uniform(0.1, 1, len(photo.concepts)))) for photo in sequence]
        for sequence in random_sequences(seed)
    ]


def score_of(cursor, words):
    """Summed over a sentence and its END, from a cursor of one."""
    steps = zip([END, *words], [*words, END], strict=True)
    return sum(cursor.advance(torch.tensor([a]), torch.tensor([0]))[0, b].item() for a, b in steps)


def loss_of(network, sequences, sentences):
    targets = pad_sequence([torch.tensor([*words, END]) for words in sentences], batch_first=True)
    return network(
        batch_of(network, sequences), targets, torch.tensor([len(words) + 1 for words in sentences])
    )


@pytest.fixture(scope="module", params=["gru", "google/flan-t5-small", "distilbert/distilgpt2"])
def options(request):
    return {"history": True} if request.param == "gru" else {"language_model": request.param}


@pytest.fixture(scope="module")
def network(options):
    return network_of(0, **options)


@torch.inference_mode()
def test_the_training_loss_is_that_of_writing_each_story_alone_and_word_by_word():
    network = network_of(0, history=True)
    sequences, random = scored_sequences(5), np.random.default_rng(0)
    stories = [[random.choice(WORDS, random.integers(1, 4)).tolist() for _ in each] for each in sequences]
    plain = 0
    for sequence, story in zip(sequences, stories, strict=True):
        search = StorySearch(network, batch_of(network, [sequence]), Steering())
        for row, words in enumerate(story):
            plain -= score_of(search.cursor([*story[:row], *[[]] * (len(story) - row)], [row]), words)
    sentences = [words for story in stories for words in story]
    assert len({len(each) for each in sequences}) > 1
    assert loss_of(network, sequences, sentences).item() == pytest.approx(plain, rel=1e-4)


def test_stories_told_together_are_those_told_alone(network):
    sequences, steering = scored_sequences(5), Steering(no_repeat=2, grounding=1)
    alone = [network.tell(batch_of(network, [each]), 2, 3, steering)[0] for each in sequences]
    assert network.tell(batch_of(network, sequences), 2, 3, steering) == alone


def test_a_sentence_depends_on_the_one_before_and_on_the_scores(network, options):
    photos = [Photo(np.ones(WIDTH, np.float32), (WORDS[0],), scores=(0.2,))] * 2

    def second(photos, first):
        search = StorySearch(network, batch_of(network, [photos]), Steering())
        with torch.inference_mode():
            steps = search.cursor([first, []], [1]).advance(torch.tensor([END]), torch.tensor([0]))
        return steps[0, VOCABULARY.number("dogs")] - steps[0, VOCABULARY.number("we")]

    assert second(photos, WORDS[:1]) != second(photos, WORDS[1:2])
    surer = second([replace(each, scores=(0.9,)) for each in photos], WORDS[:1]) - second(photos, WORDS[:1])
    # The hint on "dogs" is ½ log(1 + score / rate), and a language model also reads the score as a token.
    hint = 0.5 * np.log((1 + 0.9 * 9 / 11) / (1 + 0.2 * 9 / 11))
    assert (surer == pytest.approx(hint, abs=1e-4)) == ("language_model" not in options)


def test_all_that_is_stored_is_learned():
    network = network_of(0, history=True)
    loss_of(network, [[Photo(np.ones(WIDTH, np.float32))]], [WORDS[:2]]).backward()
    learned = {name for name, weight in network.named_parameters() if weight.grad is not None}
    state = network.state_dict()
    assert learned == state.keys() - dict(network.named_buffers()).keys()
    assert sum(weight.numel() for weight in state.values()) < 3e6


@torch.no_grad()
def test_the_stored_weights_give_a_new_network_the_same_probabilities(options):
    trained, restored = network_of(1, **options), network_of(2, **options)
    for weight in trained.state_dict().values():  # some start the same for every seed, as LoRA's zeros do
        weight += 0.05 * torch.rand_like(weight)

    def score(network):
        search = StorySearch(network, batch_of(network, [scored_sequences(5)[0][:1] * 2]), Steering())
        return score_of(search.cursor([WORDS[:3], []], [1]), WORDS[2:])

    assert score(restored) != pytest.approx(score(trained), rel=1e-3)
    restored.load_state_dict(stored_weights(trained))
    assert score(restored) == pytest.approx(score(trained), rel=1e-6)


def test_the_padded_loss_has_the_same_hints():
    network, sequences = network_of(1), [scored_sequences(5)[0]] * 2
    batch = batch_of(network, sequences)
    targets, lengths = torch.tensor([[*WORDS, END]] * len(batch.vectors)), torch.full([len(batch.vectors)], 7)
    padded = network.padded_loss(pad(batch, targets, lengths, 0, 1), batch.lengths, False)
    torch.testing.assert_close(padded, network(batch, targets, lengths))


def plain_steering(words, earlier, photo, steering):
    """What steering adds to a sentence's log probability."""
    lemma = VOCABULARY.lemma_numbers()
    support = dict(zip(photo.concepts, photo.scores, strict=True)) | dict.fromkeys(photo.labels, 1)
    used, change = {lemma[word] for sentence in earlier for word in sentence}, 0
    for place, word in enumerate(words):
        change -= steering.variety * sum(sentence.count(word) for sentence in [*earlier, words[:place]])
        if VOCABULARY.decode([word]) in VOCABULARY.nouns:
            score = max((x for w, x in support.items() if lemma[word] in (w, *lemma[w : w + 1])), default=0)
            change += steering.grounding * score * (lemma[word] not in used) - steering.guessing * (not score)
            phrase = VOCABULARY.decode(words[: place + 1][-3:])
            change -= steering.cliches * (phrase in VOCABULARY.cliches and not score)
        used.add(lemma[word])
    change -= 3 * (len(words) < steering.min_tokens)
    size = steering.no_repeat
    phrases = Counter(tuple(s[at : at + size]) for s in [*earlier, words] for at in range(len(s) - size + 1))
    return -np.inf if size and max(phrases.values(), default=0) > 1 else change


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(0, 2))
@torch.inference_mode()
def test_a_wide_steered_beam_finds_the_best_of_all_sentences_given_those_before(seed, no_repeat):
    network, photos = network_of(seed, history=True), scored_sequences(seed)[0][:2]
    photos[0] = replace(photos[0], labels=(VOCABULARY.number("skateboarder"),))
    steering, batch = Steering(no_repeat=no_repeat, grounding=3, guessing=1), batch_of(network, [photos])
    plain, expected = StorySearch(network, batch, Steering()), []
    for row, photo in enumerate(photos):
        so_far = [*expected, *[[]] * (len(photos) - row)]
        scores = {
            words: score_of(plain.cursor(so_far, [row]), words)
            + plain_steering(words, expected, photo, steering)
            for size in (1, 2)
            for words in product(WORDS, repeat=size)
        }
        expected.append(list(max(scores, key=lambda words: scores[words] / (len(words) + 1))))
    assert StorySearch(network, batch, steering).stories(50, 2, 0) == expected


class Die:
    """A cursor whose words have fixed chances."""

    sentences, device = 4000, torch.device("cpu")

    def advance(self, words, parents):
        return torch.tensor([0.1, 0, 0, 0.5, 0.3, 0.1]).log().repeat(len(words), 1)


@pytest.mark.parametrize(
    ("temperature", "top_p", "candidates", "shares"),
    [
        (1, 1, 1, [5 / 9, 3 / 9, 1 / 9]),
        (0.5, 1, 1, [25 / 35, 9 / 35, 1 / 35]),
        (1, 0.8, 1, [5 / 8, 3 / 8, 0]),
        (1, 1, 2, [65 / 81, 15 / 81, 1 / 81]),
    ],
)
def test_samples_follow_the_tempered_nucleus_and_the_best_candidate_wins(
    temperature, top_p, candidates, shares
):
    steering = Steering(temperature=temperature, top_p=top_p)
    drawn = Counter(
        word for (word,) in sample(Die(), candidates, 1, steering, torch.Generator().manual_seed(0))
    )
    assert [drawn[word] / Die.sentences for word in (3, 4, 5)] == pytest.approx(shares, abs=0.025)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(0, 3), st.sampled_from(VOCABULARY.cliches), st.integers(0, 4))
@torch.inference_mode()
def test_steering_changes_a_sentences_score_as_its_settings_say(seed, no_repeat, phrase, length):
    network, photos, random = network_of(seed), scored_sequences(seed)[0][:1] * 2, np.random.default_rng(seed)
    steering = Steering(no_repeat=no_repeat, grounding=3, guessing=1, cliches=4, variety=0.5, min_tokens=3)
    earlier = random.permutation(WORDS)[:3].tolist()
    words = [*map(VOCABULARY.number, phrase.split()), int(random.choice(WORDS))][:length]
    plain, steered = (
        score_of(StorySearch(network, batch_of(network, [photos]), each).cursor([earlier, []], [1]), words)
        for each in (Steering(), steering)
    )
    assert steered - plain == pytest.approx(plain_steering(words, [earlier], photos[1], steering), abs=1e-4)


def test_a_seed_decides_a_sampled_story():
    network, steering = network_of(0, history=True), Steering(temperature=2)
    batch = batch_of(network, scored_sequences(5))
    first, again, other = (network.tell(batch, 1, 6, steering, seed) for seed in (1, 1, 2))
    assert first == again != other
