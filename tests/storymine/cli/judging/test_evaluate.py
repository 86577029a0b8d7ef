import json
import subprocess
import sys
from pathlib import Path

import pytest


def evaluate(*arguments):
    command = [Path(sys.executable).with_name("storymine"), "evaluate", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_json_output_is_one_document_with_scores_level_and_counts(tmp_path):
    (tmp_path / "told.tsv").write_text("1\twe ate the cake\n2\ta dog ran home\n3\tstray\n")
    (tmp_path / "human.json").write_text('{"1": ["we ate the cake"], "2": ["a dog ran home"]}')
    report = json.loads(
        evaluate(tmp_path / "told.tsv", "--references", tmp_path / "human.json", "--json").stdout
    )
    perfect = dict.fromkeys(["bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l"], 1) | {"cider": 10}
    assert {key: report[key] for key in perfect} == pytest.approx(perfect)
    assert report["level"] == "album"
    assert report["counts"] == {"scored": 2, "missing": 0, "extra": 1, "repeated": 0}


def test_a_missing_file_exits_2_with_one_message(tmp_path):
    done = evaluate(tmp_path / "absent.json", "--references", tmp_path / "absent.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.strip().splitlines()) == 1
    assert "absent.json" in done.stderr
