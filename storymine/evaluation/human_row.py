"""The human stories as one more system, to be measured like the rest."""

from collections.abc import Mapping, Sequence

from storymine.errors import InputError

HUMANS = "Human stories"

Systems = Mapping[str, Sequence[Sequence[str]]]
"""Maps a system's name to its tokenised stories: one list for each seed."""


def with_humans(systems: Systems, humans: Sequence[str]) -> Systems:
    """Append the human stories as a system. The measures depend on sample size, so all sizes must agree."""
    if HUMANS in systems:
        raise InputError(f'The name "{HUMANS}" is reserved. Give that system another name.')
    for name, seeds in systems.items():
        if {len(stories) for stories in seeds} != {len(humans)}:
            raise InputError(f"{name} needs one story for each of the {len(humans):,} items, for every seed.")
    return {**systems, HUMANS: [humans]}
