"""Defaults that let a process share the machine's cores with other jobs.

An OpenMP thread that waits for its team spins by default. When another job has taken a teammate's core,
each of a network's thousands of small operations then costs a whole time slice of the scheduler.
"""

import os

SLEEPING_THREADS = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_THREAD_TIMEOUT": "4",  # NumPy's own pool: the shortest spin, of 2⁴ cycles
}


def share_cores() -> None:
    """Make idle threads sleep, unless the user set these variables.

    Call it before importing torch or NumPy.
    """
    for name, value in SLEEPING_THREADS.items():
        os.environ.setdefault(name, value)
