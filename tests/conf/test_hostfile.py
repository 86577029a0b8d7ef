import pytest
from deepspeed.launcher.runner import fetch_hostfile

from storymine.conf import SettingsError
from storymine.conf.hostfile import read_hostfile


def test_a_hostfile_is_read_as_deepspeed_reads_it(tmp_path):
    path = tmp_path / "hostfile"
    path.write_bytes(b"# the rack\r\nnode-1 slots=8  # new\r\n\r\n  10.0.0.2\tslots=4\r\n")
    assert read_hostfile(str(path)) == fetch_hostfile(str(path)) == {"node-1": 8, "10.0.0.2": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read.*No such file"),
        ("# none yet\n", "names no host"),
        ("a slots=2\nb slot=2\n", "line 2"),
        ("a slots=2\na slots=2\n", "line 2"),
        ("a slots=0\n", "line 1"),
        ("a slots=2 b slots=2\n", "line 1"),
    ],
)
def test_a_mistyped_hostfile_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "hostfile").write_text(text)
    with pytest.raises(SettingsError, match=message):
        read_hostfile(str(tmp_path / "hostfile"))
