"""A sweep of the rule thresholds, laid out as VSCMR's Table 1."""

from storymine.counts import counted
from storymine.reports.document import Cell, Table
from storymine.rules.sweep import Sweep, Trial

_SIZES = {"rules": "Rules", "antecedents": "Antecedents", "words": "Words"}
_MEASURES = {
    "num": ("Num", ".1f"),
    "hit": ("Hit", ".1f"),
    "zero": ("Zero", ".2%"),  # one sequence in thousands decides the choice, so it must not round to 0
    "precision": ("Precision", ".3f"),
    "recall": ("Recall", ".3f"),
    "f1": ("F1", ".3f"),
}


def sweep_table(sweep: Sweep) -> Table:
    """Make a row for each pair of thresholds, which fill its first two columns. The chosen pair is bold."""
    header = ["Count", "Confidence", *_SIZES.values(), *(name for name, _ in _MEASURES.values())]
    split = "validation" if sweep.split == "val" else sweep.split
    title = f"Concepts by threshold, averaged over {counted(sweep.sequences, split + ' photo sequence')}"
    notes = [_choice(sweep.chosen)]
    if sweep.left_out:
        notes.append(f"Sequences left out because a photo has no vector: {sweep.left_out:,}.")
    return Table("sweep", title, header, [_row(trial, sweep.chosen) for trial in sweep.trials], notes)


def _row(trial: Trial, chosen: Trial) -> list[Cell]:
    is_chosen = (trial.min_count, trial.min_confidence) == (chosen.min_count, chosen.min_confidence)
    return [
        *(Cell(str(bound), {"": bound}, is_chosen) for bound in (trial.min_count, trial.min_confidence)),
        *(Cell.of(trial.size[key], ",") for key in _SIZES),
        *(Cell.of(trial.quality[key], form) for key, (_, form) in _MEASURES.items()),
    ]


def _choice(chosen: Trial) -> str:
    thresholds = f"rules.min_count={chosen.min_count} and rules.min_confidence={chosen.min_confidence}"
    f1, zero = chosen.quality["f1"], chosen.quality["zero"]
    if not f1:
        return (
            "No pair of thresholds gives a validation sequence any of its own words, so the choice "
            f"({thresholds}) says nothing. Try lower thresholds, or add training photos."
        )
    if not zero:
        return (
            f"Chosen on validation data: {thresholds}, with the highest F1 ({f1:.3f}) among the thresholds "
            "that leave no sequence without a concept."
        )
    return (
        "Every pair of thresholds leaves some validation sequence without a concept, so none meets the "
        f"paper's rule. Chosen instead: {thresholds}, with the highest validation F1 ({f1:.3f}) among those "
        f"that leave the fewest ({zero:.2%})."
    )
