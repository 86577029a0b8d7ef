"""`storymine tell` and `storymine export`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, check_page
from storymine.cli.output import print_json
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.telling.folders import Album
    from storymine.telling.perception import Seen
    from storymine.telling.writing import Writer

_MODEL_HELP = "A version, alias, MLflow URI or model's folder."


def tell(
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTO...|FOLDER", help="Photos in the story's order, or one folder."),
    ],
    model: Annotated[
        str | None, typer.Option(help=f"{_MODEL_HELP} Default: champion, else the newest.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also write a page that shows why each word was chosen."),
    ] = None,
    alternatives: Annotated[int, typer.Option(min=0, help="Other stories to offer.")] = 0,
    require: Annotated[
        list[str] | None, typer.Option(metavar="WORD,...", help="Words that the story must have. Repeatable.")
    ] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar="WORD,...", help="Words that it must not have. Repeatable.")
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name", metavar="KIND=NAME", help="A male, female, location or organization. Repeatable."
        ),
    ] = None,
    pick: Annotated[
        int | None, typer.Option(min=1, help="Tell only so many of the photos, evenly spaced.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(help="Sample the story: 0.7 is lively, and 0 searches for the likeliest.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives another sample.")] = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Tell a story for your own photos."""
    from storymine.store.trained import storyteller_folder
    from storymine.store.workspace import Workspace

    album = _album(photos, pick)
    check_page(html)
    with storyteller_folder(Workspace(workspace), model) as (folder, uri):
        from storymine.telling.bundle import Bundle

        bundle = Bundle.within(folder, uri)
    from storymine.telling.explaining import explain
    from storymine.telling.perception import Perception
    from storymine.telling.storyteller import SYNTHETIC
    from storymine.telling.wishes import Wishes
    from storymine.telling.writing import Writer

    given = {kind.lower(): name for kind, _, name in (pair.partition("=") for pair in names or ())}
    if len(given) < len(set(names or ())):
        raise InputError("--name gives two names of one kind, and a story has one of each. Keep one.")
    vocabulary = bundle.network.vocabulary
    wishes = Wishes.of(vocabulary, alternatives, require or (), forbid or (), given, temperature, seed)
    perception = Perception(bundle)
    seen = perception.see(album.paths, pictures=bool(html))
    writer = Writer(bundle, perception.inputs(seen), wishes)
    sentences, others = list(map(writer.prose, writer.sentences)), writer.alternatives()
    notes = [*[SYNTHETIC] * bundle.manifest.synthetic, *album.notes, *writer.unmet_wishes(others)]
    graphs = bundle.manifest.graphs.describe() if bundle.manifest.graphs else None
    for line in [f"Model: {uri}", *notes]:
        print(line, file=sys.stderr)
    if html:
        from storymine.reports.story_page import story_page
        from storymine.store.files import write_output
        from storymine.telling.explanation import Explanation

        explained = list(explain(bundle.network, perception.backbone, seen, writer))
        with_concepts = bundle.manifest.design.concept_scope is not None
        page = story_page(Explanation(uri, explained, others, with_concepts, graphs, notes))
        write_output(html.expanduser(), page.encode())
        print(f"Page: {html}", file=sys.stderr)
    guesses = list(map(writer.guesses, range(len(seen))))
    if as_json:
        told = list(map(_photo_fields, seen, sentences, guesses))
        fields = {
            "alternatives": others,
            "model": uri,
            "order": album.order,
            "graphs": graphs,
            "notes": notes,
        }
        print_json({"story": " ".join(sentences), "photos": told, **fields})
        return
    print(_marked(writer) if sys.stdout.isatty() else " ".join(sentences), flush=True)
    if guessed := [f"{', '.join(words)} (photo {n})" for n, words in enumerate(guesses, 1) if words]:
        print(f"Guessed, as no concept or object supports them: {'; '.join(guessed)}", file=sys.stderr)
    for number, story in enumerate(others, 1):
        print(f"\nAlternative {number}: {story}")


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL_HELP)],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder that does not exist yet.")],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Copy a registered model to a folder, which works on any machine without the workspace."""
    from shutil import copytree

    from storymine.store.trained import storyteller_folder
    from storymine.store.workspace import Workspace

    with storyteller_folder(Workspace(workspace), model) as (files, uri):
        try:
            copytree(files, folder)
        except FileExistsError:
            raise InputError(f"{folder} exists already. Remove it, or name a new folder.") from None
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror or error}.") from None
    folder.chmod(folder.stat().st_mode | 0o055)  # it took the mode of a private temporary folder
    if as_json:
        print_json({"model": uri, "path": str(folder)})
    else:
        print(f"{uri} is in {folder}. Use it with: storymine tell PHOTOS --model {folder}")


def _album(photos: list[Path], pick: int | None) -> "Album":
    from dataclasses import replace

    from schemas import MAX_PHOTOS
    from storymine.telling.folders import Album, read_folder

    if missing := [path for path in photos if not path.exists()]:
        raise InputError(f"There is no photo or folder {missing[0]}.")
    if len(photos) > 1 and (folders := [path for path in photos if path.is_dir()]):
        raise InputError(f"{folders[0]} is a folder. Give either photos or one folder.")
    album = read_folder(photos[0]) if photos[0].is_dir() else Album(photos, "given", [])
    if pick and pick < (count := len(album.paths)):
        paths = [album.paths[round(place * (count - 1) / max(pick - 1, 1))] for place in range(pick)]
        album = replace(album, paths=paths, notes=[*album.notes, f"Picked {pick} of {count:,} photos."])
    if len(album.paths) > MAX_PHOTOS:
        raise InputError(
            f"A story has 1 to {MAX_PHOTOS} photos, not {len(album.paths):,}. --pick 5 takes five of them."
        )
    return album


def _marked(writer: "Writer") -> str:
    """The story, with its guesses underlined."""
    return " ".join(
        "".join(
            piece.replace(word := piece.strip(), typer.style(word, underline=True)) if guessed else piece
            for piece, guessed in zip(writer.pieces(words), writer.guessed(row), strict=True)
        )
        for row, words in enumerate(writer.sentences)
    )


def _photo_fields(photo: "Seen", sentence: str, guesses: tuple[str, ...]) -> dict[str, Any]:
    objects = [{key: each[key] for key in ("label", "score", "box")} for each in photo.graph["objects"]]
    return {
        "path": photo.name,
        "sentence": sentence,
        "concepts": [concept.word for concept in photo.concepts],
        "objects": [each["label"] for each in objects],
        "guesses": guesses,
        "rules": list(map(asdict, photo.concepts)),
        "graph": {"objects": objects, "relations": photo.graph["relations"]},
    }
