"""Started as a trainer: the ranks sum their numbers, and wait for a leader that outlasts their timeout."""

import time
from datetime import timedelta

import torch
from torch.distributed.distributed_c10d import _set_pg_timeout

from storymine.trainer.script import launched
from tests.launched import note_rank


def main(plan, ranks):
    total = ranks.total(torch.tensor(ranks.rank + 1.0))
    ranks.meet()
    _set_pg_timeout(timedelta(seconds=1))  # in place of NCCL's ten minutes
    time.sleep(3 * ranks.leads)
    validated = ranks.from_leader("validated" if ranks.leads else None)
    time.sleep(3 * ranks.leads)
    ranks.meet()
    note_rank(total=total, validated=validated, device=str(ranks.device))


launched(main, __doc__)
