"""Writing a system's stories for VIST's challenge scorer, which wants one for each photo sequence."""

import json
from pathlib import Path

from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.formats import challenge_document
from storymine.evaluation.matching import Pairing
from storymine.readers.predictions import Entry


def write_challenge(pairing: Pairing, path: Path) -> str:
    """Write the first story of each photo sequence to `path`, and return a note for the user."""
    entries: dict[tuple[str, ...], Entry] = {}
    for key, predictions in pairing.predictions.items():
        for entry in predictions:
            if not entry.photo_ids:
                raise InputError(
                    f"The challenge format names each story's photos, and those of {entry.id} are unknown. "
                    "It needs predictions by story id, with an official VIST file as references."
                )
            story = Entry(pairing.items[key].album_id, " ".join(entry.text.split()), entry.photo_ids)
            entries.setdefault(entry.photo_ids, story)
    try:
        path.write_text(json.dumps(challenge_document(entries.values(), pairing.output.origin), indent=1))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return f"Wrote {path} in the challenge format: {counted(len(entries), 'photo sequence')}, a story each."
