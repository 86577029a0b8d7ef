"""`storymine tell`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli import options
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.telling.revision import Previous


def tell(
    photos: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PHOTO...|FOLDER...", help="Photos in the story's order, or a folder for each album."
        ),
    ] = None,
    model: options.ModelOption = None,
    html: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also write a page to read or print, with its explanations."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, metavar="DIR", help="Write each album's JSON and page here. A rerun resumes."
        ),
    ] = None,
    pick: Annotated[
        int | None, typer.Option(min=1, help="Tell only this many photos, sharp and varied ones.")
    ] = None,
    arrange: Annotated[
        bool, typer.Option("--arrange", help="Order and pick listed photos as a folder's.")
    ] = False,
    about: Annotated[str | None, typer.Option(help="Context for the story, with any names.")] = None,
    voice: Annotated[str | None, typer.Option(metavar="we|i|they", help="Who tells the story.")] = None,
    sentences: Annotated[
        list[str] | None, typer.Option("--sentence", metavar="N=TEXT", help="Fix a sentence. Repeatable.")
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option("--from", metavar="STORY.json", help="Keep this story, as --json printed it."),
    ] = None,
    redo: Annotated[
        list[str] | None, typer.Option(metavar="N,...", help="The sentences of --from to write again.")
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
    temperature: Annotated[
        float | None, typer.Option(help="Sampling temperature. 0.7 is lively; 0 takes the likeliest.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives another sampled story.")] = 0,
    writer: options.WriterOption = None,
    writer_model: options.WriterModelOption = None,
    send_photos: options.SendPhotosOption = False,
    style: Annotated[str | None, typer.Option(help="The story's tone, such as 'dry and witty'.")] = None,
    language: Annotated[str | None, typer.Option(help="The story's language. Default: English.")] = None,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Tell the story of each album. For a cluster, spark_jobs/tell_albums.py gives the same stories."""
    from storymine.cli.tell.albums import Teller, albums_named
    from storymine.models.writers.wishes import named_kinds, numbered_sentences
    from storymine.telling.request import Request

    earlier = _read_previous(previous) if previous else None
    if not (paths := photos or [Path(each.path) for each in (earlier.photos if earlier else ())]):
        raise InputError("Name some photos, or a folder of them: storymine tell holiday/")
    albums, are_several = albums_named(paths)
    options.check_page(html)
    if are_several and (html or sentences or previous):
        raise InputError(
            "--html, --sentence and --from are for one album. --output DIR writes a page for each."
        )
    request = Request.of(
        alternatives=alternatives,
        require=require or (),
        forbid=forbid or (),
        names=named_kinds(names or ()),
        temperature=temperature,
        seed=seed,
        style=style,
        language=language,
        writer=writer,
        writer_model=writer_model,
        send_photos=send_photos,
        about=about,
        voice=voice,
        sentences=numbered_sentences(sentences or ()),
        previous=earlier,
        redo=_numbers(" ".join(redo or ())),
        pick=pick,
        arrange=arrange,
    )
    teller = Teller(
        options.open_workspace(workspace), model or ("starter" if writer else None), request, output
    )
    if are_several:
        teller.tell_many(albums, as_json)
    else:
        teller.tell_one(albums[0], html, as_json)


def _read_previous(path: Path) -> "Previous":
    import json

    from storymine.telling.revision import Previous

    try:
        return Previous.read(json.loads(path.expanduser().read_bytes()), path)
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or "it is not the JSON that `tell --json` prints"
        raise InputError(f"--from cannot read {path}: {cause}.") from None


def _numbers(text: str) -> list[int]:
    """Parse `2,4`, `2 4` or `2-4`."""
    spans = [re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", part) for part in re.findall(r"[^,;\s]+", text)]
    if not all(span and int(span[1]) <= int(span[2] or span[1]) for span in spans):
        raise InputError(f"--redo takes the numbers of sentences, as in 2,4 or 2-4, and not {text!r}.")
    return [number for span in spans if span for number in range(int(span[1]), int(span[2] or span[1]) + 1)]
