"""A told album as the JSON document and the page that `storymine tell` writes."""

from dataclasses import asdict
from typing import Any

from storymine.reports.story_page import story_page
from storymine.telling.chapters import Telling
from storymine.telling.explanation import Concept, ExplainedPhoto, Explanation
from storymine.telling.story import Story
from storymine.telling.storyteller import SYNTHETIC


def story_document(telling: Telling, story: Story, model: str) -> dict[str, Any]:
    document = story.as_json()
    for fields, photo in zip(document["photos"], telling.findings, strict=True):
        objects = [{key: each[key] for key in ("label", "score", "box")} for each in photo.objects]
        fields["rules"] = [asdict(Concept.of(each)) for each in photo.concepts]
        fields["graph"] = {"objects": objects, "relations": photo.relations}
    about = {"model": model, "order": telling.album.order, "graphs": telling.bundle.tags.get("graphs")}
    return document | about | {"notes": [*[SYNTHETIC] * telling.bundle.synthetic, *story.notes]}


def page_of(telling: Telling, story: Story, model: str) -> bytes:
    explanation = Explanation(
        model=model,
        photos=list(map(ExplainedPhoto.of, telling.findings, telling.sentences)),
        alternatives=story.alternatives,
        has_concepts=telling.has_concepts,
        graphs=telling.bundle.tags.get("graphs"),
        notes=list(story.notes),
        title=story.title,
        chapters=story.chapters,
        left_out=story.left_out,
        about=telling.wishes.about,
        warning=SYNTHETIC if telling.bundle.synthetic else None,
    )
    return story_page(explanation).encode()
