"""One Arrow schema and format version per Delta table. Spark's schemas are derived from these.

Changing a table's columns or their meaning needs a new version and a migration from the old one.
"""

from dataclasses import dataclass

import pyarrow as pa

SPLITS = ("train", "val", "test")
MAX_PHOTOS = 32  # in one story


@dataclass(frozen=True)
class Table:
    name: str
    version: int
    schema: pa.Schema

    @property
    def by_dataset(self) -> bool:
        """Whether the table is partitioned by data set, so that each is replaced on its own."""
        return "dataset" in self.schema.names


def _table(name: str, version: int, **columns: pa.DataType) -> Table:
    return Table(name, version, pa.schema(columns))


_TEXT, _INT, _LONG = pa.string(), pa.int32(), pa.int64()
_TEXTS, _CHANNELS = pa.list_(_TEXT), pa.list_(_INT)

# Width and height are those after EXIF rotation.
PHOTOS = _table(
    "photos",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    uri=_TEXT,
    content_hash=_TEXT,
    width=_INT,
    height=_INT,
    file_size=_LONG,
    modified_ns=_LONG,
)

# One sentence for each photo, in lower case, with its tokens separated by single spaces.
STORIES = _table(
    "stories",
    1,
    dataset=_TEXT,
    story_id=_TEXT,
    album_id=_TEXT,
    split=_TEXT,
    photo_ids=_TEXTS,
    sentences=_TEXTS,
)

CAPTIONS = _table("captions", 1, dataset=_TEXT, photo_id=_TEXT, text=_TEXT)

REJECTS = _table("rejects", 1, dataset=_TEXT, stage=_TEXT, key=_TEXT, reason=_TEXT, detail=_TEXT)

# `size` is the side of the square that the photo was resized to; null means the photo's own size.
# Imported vectors have no content hash or revision, and no backbone unless the user declared one.
FEATURES = _table(
    "features",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    content_hash=_TEXT,
    vector=pa.list_(pa.float32()),
    backbone=_TEXT,
    revision=_TEXT,
    size=_INT,
)

# Channels are ascending.
IMAGE_TRANSACTIONS = _table("image_transactions", 1, dataset=_TEXT, photo_id=_TEXT, channels=_CHANNELS)

# One row per photo and split, so that a photo shared by two splits leaks no test word into the rules.
# `text_hash` tells which rows a change of sentences outdates; imported transactions have none.
TEXT_TRANSACTIONS = _table(
    "text_transactions",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    album_id=_TEXT,
    split=_TEXT,
    words=_TEXTS,
    text_hash=_TEXT,
)

RULES = _table(
    "rules", 1, antecedent=_CHANNELS, word=_TEXT, count=_LONG, antecedent_count=_LONG, confidence=pa.float64()
)

# The rules, and the near misses that could hold once one album is left out.
RULE_CANDIDATES = Table("rule_candidates", 1, RULES.schema)

# One row: the weights of the logistic regression that gives mined concepts their scores.
CALIBRATION = _table(
    "calibration",
    1,
    intercept=pa.float64(),
    rules=pa.float64(),
    joint_count=pa.float64(),
    antecedent_count=pa.float64(),
)

# A rule adds weight × (activation − threshold) to its word's `base` score when the channel is above its
# threshold. `antecedent_count` photos were above it, and `count` of those had the word. `fold` is null for
# the rules of all training photos, and else numbers the fifth of the albums that was held out.
WEIGHTED_RULES = _table(
    "weighted_rules",
    1,
    channel=_INT,
    word=_TEXT,
    threshold=pa.float32(),
    weight=pa.float32(),
    base=pa.float32(),
    count=_LONG,
    antecedent_count=_LONG,
    fold=_INT,
)

# A concept's score is the confidence of the rule that gave it, or a calibrated probability. Concepts are in
# order of falling score. With weighted rules it is their sum, and the rule is the one that added most.
# A concept that comes from the name of a class or an object has no rule.
CONCEPT = pa.struct(
    {"word": _TEXT, "score": pa.float64(), "antecedent": _CHANNELS, "count": _LONG, "antecedent_count": _LONG}
)
CONCEPTS = _table("concepts", 1, dataset=_TEXT, photo_id=_TEXT, concepts=pa.list_(CONCEPT))
# The antecedent of a seen word is its own number in the vocabulary. A story without photos has stand-ins:
# the words that each sentence's captions, or else the sentence itself, name.
SEEN_WORDS = _table("seen_words", 1, dataset=_TEXT, photo_id=_TEXT, concepts=pa.list_(CONCEPT))

# No job writes the next three tables, but a workspace of an earlier release may hold them.
# The embedding of what is written about a photo. `encoder` is the JSON of the model and its revision.
TEXT_VECTORS = _table(
    "text_vectors",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    captioned=pa.bool_(),
    vector=pa.list_(pa.float32()),
    encoder=_TEXT,
    text_hash=_TEXT,
)

# One row: the map from a backbone's vectors to text embeddings, as JSON and safetensors.
BRIDGE = _table("bridge", 1, recipe=_TEXT, weights=pa.binary())

# A storyteller's input when some of its stories have no photos: the evidence of a photo in text space, or
# that of a stand-in, which simulates a missing photo from its description.
BRIDGED = _table(
    "bridged", 1, dataset=_TEXT, photo_id=_TEXT, vector=pa.list_(pa.float32()), concepts=pa.list_(CONCEPT)
)

# Every photo that a source puts in an album, also those in no story, so that pretraining can avoid them.
ALBUM_PHOTOS = _table("album_photos", 1, dataset=_TEXT, photo_id=_TEXT, album_id=_TEXT)

# A box is [left, top, right, bottom], as fractions of the upright photo's width and height.
# A relation's subject and object are positions in its row's objects.
_OBJECT = {"label": _TEXT, "score": pa.float32(), "box": pa.list_(pa.float32())}
_RELATIONS = pa.list_(pa.struct({"subject": _INT, "object": _INT, "label": _TEXT, "score": pa.float32()}))

# Human relation annotations, which need no photo files. Scores are 1. `aspect` is width over height.
RELATIONS = _table(
    "relations",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    split=_TEXT,
    aspect=pa.float32(),
    objects=pa.list_(pa.struct(_OBJECT)),
    relations=_RELATIONS,
)

# Another tool's graphs, with objects and relations each in order of falling score.
IMPORTED_GRAPHS = _table(
    "imported_graphs",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    objects=pa.list_(pa.struct(_OBJECT)),
    relations=_RELATIONS,
)

# Delta has no float16, so these vectors are little-endian float16 bytes. Objects are by falling score.
# `recipe` is the JSON of the networks, with their revisions, and settings that made the row.
OBJECTS = _table(
    "objects",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    content_hash=_TEXT,
    aspect=pa.float32(),
    objects=pa.list_(pa.struct({**_OBJECT, "feature": pa.binary()})),
    photo_feature=pa.binary(),
    recipe=_TEXT,
)
SCENE_GRAPHS = Table("scene_graphs", 1, OBJECTS.schema.append(pa.field("relations", _RELATIONS)))

# `objects` follows the order of the photo's scene graph. `encoder` is a registered model's URI.
GRAPH_EMBEDDINGS = _table(
    "graph_embeddings",
    1,
    dataset=_TEXT,
    photo_id=_TEXT,
    global_node=pa.binary(),
    objects=pa.list_(pa.binary()),
    encoder=_TEXT,
)

# An album has either its story, with a sentence and concepts for each photo, or a `reason` and its `detail`.
# `photo_ids` are a data set's ids or a user's URIs, and null for photos given as bytes. `model` is a URI.
# `told_photos` names the photo of each sentence. Version 1 ends at `detail`.
TOLD_ALBUMS = _table(
    "told_albums",
    2,
    album_id=_TEXT,
    photo_ids=_TEXTS,
    story=_TEXT,
    sentences=_TEXTS,
    concepts=pa.list_(_TEXTS),
    model=_TEXT,
    reason=_TEXT,
    detail=_TEXT,
    told_photos=_TEXTS,
    title=_TEXT,
    chapters=pa.list_(pa.struct({"title": _TEXT, "story": _TEXT, "photos": _CHANNELS})),
    left_out=pa.list_(pa.struct({"path": _TEXT, "reason": _TEXT, "detail": _TEXT})),
    guesses=pa.list_(_TEXTS),
    alternatives=_TEXTS,
    notes=_TEXTS,
)

TABLES = {table.name: table for table in list(globals().values()) if isinstance(table, Table)}
