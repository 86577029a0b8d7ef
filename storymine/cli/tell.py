"""`storymine tell` and `storymine export`."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from storymine.cli import options
from storymine.cli.output import print_json
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.albums.folders import Album
    from storymine.evidence.protocol import Findings
    from storymine.models.writers.protocol import Sentence, Word

_MODEL_HELP = "starter, or a version, alias, MLflow URI or model's folder."


def tell(
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTO...|FOLDER", help="Photos in the story's order, or one folder."),
    ],
    model: Annotated[
        str | None,
        typer.Option(help=f"{_MODEL_HELP} Default: champion, else the newest real one, else starter."),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also write a page that shows why each word was chosen."),
    ] = None,
    alternatives: Annotated[int, typer.Option(min=0, help="Number of alternative stories to print.")] = 0,
    require: Annotated[
        list[str] | None, typer.Option(metavar="WORD,...", help="Words that the story must have. Repeatable.")
    ] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar="WORD,...", help="Words to keep out of the story. Repeatable.")
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name", metavar="KIND=NAME", help="Name a male, female, location or organization. Repeatable."
        ),
    ] = None,
    pick: Annotated[
        int | None, typer.Option(min=1, help="Use only this many of the photos, evenly spaced.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(help="Sampling temperature. 0.7 is lively; 0 takes the likeliest.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives another sampled story.")] = 0,
    writer: Annotated[
        str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server to write the story.")
    ] = None,
    writer_model: Annotated[str | None, typer.Option(metavar="NAME", help="That server's model.")] = None,
    send_photos: Annotated[
        bool, typer.Option("--send-photos", help="Send it the photos too, and not only words.")
    ] = False,
    style: Annotated[str | None, typer.Option(help="The story's tone, such as 'dry and witty'.")] = None,
    language: Annotated[str | None, typer.Option(help="The story's language. Default: English.")] = None,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Tell a story for your own photos."""
    from storymine.models.writers.wishes import Endpoint, Wishes
    from storymine.telling.finding import STARTER, found_storyteller

    album = _album(photos, pick)
    options.check_page(html)
    given = {kind.lower(): name for kind, _, name in (pair.partition("=") for pair in names or ())}
    if len(given) < len(set(names or ())):
        raise InputError("--name gives two names of one kind, and a story has one of each. Keep one.")
    endpoint = Endpoint.of(writer, writer_model, send_photos)
    wishes = Wishes.of(
        alternatives, require or (), forbid or (), given, temperature, seed, style, language, endpoint
    )
    chosen = model or (STARTER if writer else None)
    with found_storyteller(options.open_workspace(workspace), chosen) as (folder, uri):
        from storymine.telling.bundle import Bundle

        bundle = Bundle.within(folder, uri)
    from storymine.telling.narration import narrate
    from storymine.telling.storyteller import SYNTHETIC

    narration = narrate(bundle, album.paths, wishes, pictures=bool(html))
    draft, graphs = narration.draft, bundle.tags.get("graphs")
    notes = [*[SYNTHETIC] * bundle.synthetic, *album.notes, *draft.notes]
    print(f"Model: {uri}", *notes, *[f"Title: {draft.title}"] * bool(draft.title), sep="\n", file=sys.stderr)
    if html:
        from storymine.reports.story_page import story_page
        from storymine.store.files import write_output
        from storymine.telling.explanation import ExplainedPhoto, Explanation

        explained = list(map(ExplainedPhoto.of, narration.photos, draft.sentences))
        explanation = Explanation(
            uri, explained, draft.alternatives, narration.has_concepts, graphs, notes, draft.title
        )
        write_output(html.expanduser(), story_page(explanation).encode())
        print(f"Page: {html}", file=sys.stderr)
    if as_json:
        about = {"alternatives": draft.alternatives, "model": uri, "order": album.order, "graphs": graphs}
        each_photo = list(map(_photo_fields, narration.photos, draft.sentences))
        print_json({"story": draft.text, "title": draft.title, "photos": each_photo, **about, "notes": notes})
        return
    styled = " ".join("".join(map(_styled, sentence.words)) for sentence in draft.sentences)
    print(styled if sys.stdout.isatty() else draft.text, flush=True)
    guesses = (", ".join(sentence.guesses) for sentence in draft.sentences)
    if guessed := [f"{words} (photo {number})" for number, words in enumerate(guesses, 1) if words]:
        print(f"Guessed, as nothing that was seen supports them: {'; '.join(guessed)}", file=sys.stderr)
    for number, story in enumerate(draft.alternatives, 1):
        print(f"\nAlternative {number}: {story}")


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL_HELP)],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder that does not exist yet.")],
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Copy a model to a folder, which works on any machine without the workspace."""
    from shutil import copytree

    from storymine.telling.finding import found_storyteller

    with found_storyteller(options.open_workspace(workspace), model, servable=True) as (files, uri):
        try:
            copytree(files, folder)
        except FileExistsError:
            raise InputError(f"{folder} exists already. Remove it, or name a new folder.") from None
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror or error}.") from None
    folder.chmod(folder.stat().st_mode | 0o055)  # copytree copied a private temporary folder's mode
    if as_json:
        print_json({"model": uri, "path": str(folder)})
    else:
        print(f"{uri} is in {folder}. Use it with: storymine tell PHOTOS --model {folder.absolute()}")


def _album(photos: list[Path], pick: int | None) -> "Album":
    from storymine.albums.folders import Album, read_folder
    from storymine.schemas import MAX_PHOTOS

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


def _styled(word: "Word") -> str:
    """Return a word with the space before it. A guessed noun is underlined for a terminal."""
    text = word.piece.strip()
    return word.piece.replace(text, typer.style(text, underline=True)) if word.guessed else word.piece


def _photo_fields(photo: "Findings", sentence: "Sentence") -> dict[str, Any]:
    from storymine.telling.explanation import Concept

    objects = [{key: each[key] for key in ("label", "score", "box")} for each in photo.objects]
    return {
        "path": photo.name,
        "sentence": sentence.text,
        "concepts": [each["word"] for each in photo.concepts],
        "objects": [each["label"] for each in objects],
        "guesses": sentence.guesses,
        "rules": [asdict(Concept.of(each)) for each in photo.concepts],
        "graph": {"objects": objects, "relations": photo.relations},
    }
