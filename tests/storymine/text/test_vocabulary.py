from storymine.text.vocabulary import END, UNKNOWN, Vocabulary

VOCABULARY = Vocabulary.build(["the dogs ran .", "the dogs sat ."], min_count=2, concepts=["dog", "the"])


def test_a_word_needs_the_least_count_to_be_written():
    assert VOCABULARY.written == [".", "dogs", "the"]
    assert VOCABULARY.decode(VOCABULARY.encode("the dogs .", 30)[:-1]) == "the dogs ."
    assert VOCABULARY.encode("ran", 30) == [UNKNOWN, END]


def test_a_lemma_that_is_only_a_concept_is_read_but_never_a_target():
    assert VOCABULARY.encode_concepts(["dog", "unicorn"]) == (VOCABULARY.outputs,)
    assert VOCABULARY.encode("dog", 30) == [UNKNOWN, END]


def test_a_long_sentence_is_cut_and_still_ends():
    assert VOCABULARY.encode("the dogs .", 2) == VOCABULARY.encode("the dogs", 30)
