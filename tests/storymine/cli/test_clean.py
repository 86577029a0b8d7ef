import json

from typer.testing import CliRunner

from storymine.cli import app
from tests.storymine.pipeline.cleaning.decoding import holders


def test_the_sample_is_removed_and_cleaned_away_after_a_dry_run(tmp_path):
    def storymine(*words):
        ended = CliRunner().invoke(app, [*words, "--workspace", str(tmp_path)], catch_exceptions=False)
        assert ended.exit_code == 0, ended.output
        return ended.stdout

    storymine("ingest", "sample")
    assert "There is nothing to delete." in storymine("clean")
    assert "`storymine clean --history` deletes them" in storymine("remove", "sample")
    listed = storymine("clean", "--history", "--dry-run")
    assert all(part in listed for part in ("the built-in sample", "tables/stories", " kB", "This would free"))
    assert holders(tmp_path, ["synthetic0"])
    assert json.loads(storymine("clean", "--history", "--json"))["bytes"] > 100_000
    assert not holders(tmp_path, ["synthetic0"])
    assert not (tmp_path / "sample").exists()
