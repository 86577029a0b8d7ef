from storymine.readers.sample.albums import THINGS, read_sample


def test_each_sentence_names_just_what_is_drawn_and_nothing_is_drawn_twice(tmp_path):
    corpus = read_sample(tmp_path)
    assert len({story.album_id for story in corpus.stories}) == 100
    for story in corpus.stories:
        for photo_id, sentence in zip(story.photo_ids, story.sentences, strict=True):
            assert set(sentence.split()) & set(THINGS) == {photo_id.rpartition("-")[2]}
    times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.jpg")}
    assert read_sample(tmp_path).stories == corpus.stories
    assert times == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.jpg")}
