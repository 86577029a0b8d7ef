import json

import pytest

from storymine.errors import InputError
from storymine.readers.transactions import read_transactions
from storymine.schemas import IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS


def line(**fields):
    return json.dumps({"photo_id": "a", "channels": [1], "words": ["dog"], **fields})


def read(tmp_path, *lines):
    path = tmp_path / "transactions.jsonl"
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return read_transactions(path, "mine")


def test_untidy_lines_are_read(tmp_path):
    untidy = (
        '{"Photo_ID": 7, "CHANNELS": [9, 2, 9.0], "words": ["b", "a", "b"], "Split": "TEST", "album_id": 3}'
    )
    images, texts = read(tmp_path, untidy, "", line(), " ")
    assert (images.schema, texts.schema) == (IMAGE_TRANSACTIONS.schema, TEXT_TRANSACTIONS.schema)
    assert images.to_pydict() == {"dataset": ["mine"] * 2, "photo_id": ["7", "a"], "channels": [[2, 9], [1]]}
    assert texts.select(["album_id", "split", "words"]).to_pylist() == [
        {"album_id": "3", "split": "test", "words": ["a", "b"]},
        {"album_id": "a", "split": "train", "words": ["dog"]},
    ]


def test_one_json_list_gives_what_its_lines_do(tmp_path):
    lines = [line(), line(photo_id="b")]
    assert read(tmp_path, "[", f"{lines[0]},", lines[1], "]") == read(tmp_path, *lines)


def test_a_repeated_line_counts_once_and_a_photo_may_be_in_two_splits(tmp_path):
    images, texts = read(tmp_path, line(), line(), line(split="val", words=["cat"]))
    assert (len(images), texts["split"].to_pylist()) == (1, ["train", "val"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"photo_id": ', "not valid JSON"),
        ("[1]", "not a JSON object"),
        (line(photo_id=None), "no `photo_id`"),
        (line(words="dog"), "no list of `words`"),
        (line(words=[["dog"]]), "expected text"),
        (line(channels=None), "no list of `channels`"),
        (line(channels=[-1]), "whole number"),
        (line(channels=[0.5]), "whole number"),
        (line(channels=[2**31]), "whole number"),
        (line(channels=list(range(33))), "limit is 32"),
        (line(split="holdout"), "'holdout' is unknown"),
        (line(channels=[2], split="test"), "line 1, and `channels`"),
        (line(words=["cat"]), "line 1, and `words`"),
        (line(album_id="b"), "line 1, and `album_id`"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, bad, cause):
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read(tmp_path, line(), "", bad, line(photo_id="z"))


def test_an_empty_or_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no transactions"):
        read(tmp_path, "")
    with pytest.raises(InputError, match="Cannot read"):
        read_transactions(tmp_path / "absent.jsonl", "mine")
