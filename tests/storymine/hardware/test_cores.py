import os
import subprocess
import sys

import pytest

from storymine.hardware.cores import SLEEPING_THREADS


@pytest.mark.parametrize(("chosen", "spins"), [({}, "0"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "30000000000")])
def test_torch_s_threads_do_not_spin_unless_the_user_says_so(chosen, spins):
    """The counts are those of GNU OpenMP's manual. torch's copy of it prints its own as it is loaded."""
    load = (
        "import storymine.cli, ctypes, importlib.util as util;"
        "ctypes.CDLL(util.find_spec('torch').submodule_search_locations[0] + '/lib/libgomp.so.1')"
    )
    variables = {name: value for name, value in os.environ.items() if name not in SLEEPING_THREADS}
    variables |= chosen | {"OMP_DISPLAY_ENV": "VERBOSE"}
    done = subprocess.run([sys.executable, "-c", load], env=variables, capture_output=True, text=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr
