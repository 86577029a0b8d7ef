from pathlib import Path

import pytest
from typer.testing import CliRunner

from storymine.cli import app
from storymine.conf import SettingsError
from storymine.errors import InputError
from tests.commands import storymine_json

# Count, confidence, rules, antecedents, words, Num, precision, recall and F1, from the data's README.
FLICKR8K = [
    (3, 0.6, 176_765, 68_048, 580, 16.2, 0.321, 0.314, 0.304),
    (3, 0.7, 133_362, 59_689, 517, 11.3, 0.371, 0.257, 0.288),
    (3, 0.8, 90_396, 48_035, 435, 7.3, 0.426, 0.197, 0.254),
    (5, 0.6, 37_428, 18_659, 250, 8.1, 0.428, 0.215, 0.272),
    (10, 0.6, 6_564, 3_972, 115, 4.1, 0.494, 0.139, 0.206),
]
EXACT = ("min_count", "min_confidence", "rules", "antecedents", "words")


def as_published(trial):
    ratios = (round(trial[name], 3) for name in ("precision", "recall", "f1"))
    return (*(trial[name] for name in EXACT), round(trial["num"], 1), *ratios)


def test_mining_the_flickr8k_transactions_gives_the_published_rules(data, tmp_path):
    common = [
        "--transactions",
        data / "flickr8k" / "transactions.jsonl",
        "--config",
        "demo",
        "--workspace",
        tmp_path,
    ]
    grid = ["--min-count", "10,3", "--min-count", 5]
    swept = storymine_json("rules", "sweep", *grid, "--split", "test", *common)
    assert len(swept["trials"]) == 9
    assert set(FLICKR8K) <= set(map(as_published, swept["trials"]))
    assert (swept["chosen"]["min_count"], swept["chosen"]["min_confidence"]) == (3, 0.6)
    assert "176765" in (Path(swept["report"]) / "sweep.csv").read_text()

    mined = storymine_json("mine", "--min-count", 3, *common)
    assert (mined["rules"], mined["antecedents"], mined["words"]) == FLICKR8K[0][2:5]
    assert len(list(tmp_path.glob("logs/*spark.log"))) == 1
    status = storymine_json("status", "--workspace", tmp_path)
    assert status["tables"]["rules"] == {"path": mined["path"], "rows": 176_765}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--min-count", "3,2.5"], r"rules\.min_count=2\.5"),
        (["--min-confidence", "60"], r"rules\.min_confidence=60"),
        (["--transactions", "own.jsonl"], r"no val split in .*own\.jsonl"),
        ([], "holds no data set"),
    ],
)
def test_a_fault_in_a_sweeps_input_is_refused_before_spark_starts(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.jsonl").write_text('{"photo_id": "a", "channels": [1], "words": ["dog"]}')
    with pytest.raises((InputError, SettingsError), match=message):
        CliRunner().invoke(app, ["rules", "sweep", *arguments], catch_exceptions=False)
    assert not list(tmp_path.glob("workspace/logs/*"))
