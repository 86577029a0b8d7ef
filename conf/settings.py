"""Every setting, with its bounds. The defaults are VSCMR's, except the backbone, concepts and shortcut."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from storymine.conf.metrics import Criterion

Share = Annotated[float, Field(ge=0, lt=1)]
_Value = TypeVar("_Value")
Grid = Annotated[tuple[_Value, ...], Field(min_length=1)]
PhotoSize = Annotated[int, Field(ge=32, le=2048)]
ImportPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)*[.:]\w+$")]
# A folder's path is made absolute, because it is stored in models that are used from other directories.
ModelName = Annotated[
    str, AfterValidator(lambda name: str(Path(name).resolve()) if Path(name).is_dir() else name)
]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _keywords_in_any_case(cls, value: object, field: ValidationInfo) -> object:
        is_keyword = get_origin(cls.model_fields[str(field.field_name)].annotation) is Literal
        return value.lower() if is_keyword and isinstance(value, str) else value


class Data(Section):
    train: tuple[str, ...] = ()
    """Data sets to train the storyteller on. Empty: those given with `--data`, or else those used last."""
    mine: tuple[str, ...] = ()
    """Data sets to mine rules from. Empty: the training data sets. Only `model=seen` can mine text alone."""
    score: tuple[str, ...] = ()
    """Data sets to validate and test the storyteller on. Empty: the training data sets."""
    photos: tuple[str, ...] | None = None
    """Further data sets whose photos pretrain the graph encoder. `null`: all that were ingested from
    `photos:DIR`. `[]`: none."""
    relations: tuple[str, ...] | None = None
    """Data sets to train the relation classifier on. `null`: all that were ingested from `relations:PATH`."""


class Split(Section):
    seed: NonNegativeInt = 0
    """Seed of the random split by album, for sources that give no split."""
    val: Share = 0.1
    """Share of albums that a random split gives to validation."""
    test: Share = 0.1
    """Share of albums that a random split gives to testing."""

    @model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together must be less than 1")
        return self


class Features(Section):
    backbone: ModelName = "resnet50.a1_in1k"
    """The network that turns a photo into a vector: a timm model's name with its weights tag, a timm, SigLIP
    or CLIP repository on huggingface.co, or a folder."""
    size: PhotoSize | None = 224
    """Side in pixels of the square that a photo is resized to for the CNN. `null` keeps the photo's size, up
    to 2,048 px."""
    reduced_decoding: bool = False
    """Decode a large JPEG at a fraction of its size. This is much faster, and changes the vectors
    slightly."""
    batch_size: PositiveInt = 16
    """Photos per forward pass of the CNN."""
    chunk_size: PositiveInt = 8192
    """Photos per Delta commit, for every 32 cores. An interrupted job loses at most one commit's work."""


class Rules(Section):
    top_k: Annotated[int, Field(ge=1, le=32)] = 10
    """Number of a photo's strongest CNN channels, or seen words, that make up its transaction."""
    min_count: PositiveInt = 3
    """Minimum support of a rule: the number of photos that have both its channels and its word."""
    min_confidence: Annotated[float, Field(gt=0, le=1)] = 0.6
    """Minimum confidence of a rule: the share of the photos with its channels that also have its word."""
    max_length: PositiveInt | None = None
    """Maximum number of channels in a rule's antecedent. `null`: no limit."""
    engine: Literal["auto", "fpgrowth", "kernel"] = "auto"
    """The frequent-itemset miner: `fpgrowth` (`pyspark.ml.fpm`), the faster `kernel`, or `auto`, which takes
    the kernel only where FP-Growth would be slow. All give the same rules."""
    max_itemsets: PositiveInt = 50_000_000
    """Mining is refused if the estimated number of frequent channel sets is above this."""
    file: Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser().resolve()))] | None = None
    """A rule file from `rules export` or `rules merge`, to use instead of mining."""


class Concepts(Section):
    leak_free: bool = True
    """Infer a training photo's concepts from rules mined without its album, so that its own sentences do not
    leak into them."""
    scope: Literal["photo", "story"] = "photo"
    """Whose concepts a sentence attends to: those of its own `photo`, or of the whole `story`."""
    method: Literal["rules", "weighted", "auto"] = "rules"
    """How concepts are inferred. `rules`: VSCMR's mined rules, of which one must fire. `weighted`:
    one-channel rules whose weights add up to a score. `auto`: `weighted`, unless there is a `rules.file`."""
    count: Annotated[int, Field(ge=1, le=256)] = 15
    """Maximum number of concepts for a photo, with `concepts.method=weighted`."""
    sparsity: PositiveFloat = 1.0
    """Number of standard errors by which a weighted rule must help in order to be kept. Higher values give
    fewer rules."""
    scores: bool = False
    """Give the decoder each concept's score too, with a bias on the logits of the concept's words. Mined
    rules then get calibrated scores, from all the rules that fire."""


class Seen(Section):
    words: tuple[str, ...] = ()
    """Things to look for in photos besides those of the shipped vocabulary, such as `a unicycle`.
    `storymine words` suggests some from your data."""
    rules: bool = False
    """Mine rules from seen words to the words of your stories, and give the writer the best one that fires on
    each photo."""


class Language(Section):
    model: ModelName = "HuggingFaceTB/SmolLM3-3B"
    """The chat model of the `language` writer: a repository on huggingface.co, or a folder."""
    candidates: Annotated[int, Field(ge=1, le=32)] = 8
    """Sentences that are written for a photo at once. The best is kept."""
    check: bool = True
    """Check each candidate against its photo, and write again if none is borne out."""
    graphs: bool = True
    """Tell the writer who is in each photo and what they do, besides its places and things."""
    shipped_examples: bool = True
    """Show the writer the model-written example stories that come with storymine."""
    examples: Annotated[int, Field(ge=0, le=4)] = 0
    """Number of your own training stories that the writer is shown too, chosen for their likeness to the
    album. The model then stores up to 1,000 of them."""
    lora: bool | Literal["auto"] = False
    """Train LoRA adapters on your stories, in place of all examples. `auto` does so on a GPU with 7 bytes of
    memory for each of the model's parameters, and on a CPU for a model of up to 500 million."""
    lora_rank: PositiveInt = 8
    """Rank of the LoRA adapters."""


class Graphs(Section):
    detector: ModelName = "facebook/detr-resnet-50"
    """The transformers object detector: a repository on huggingface.co, or a folder."""
    size: PhotoSize = 480
    """Length in pixels of a photo's shorter side, as the object detector sees it."""
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.7
    """Minimum confidence of a detected object."""
    region_backbone: ModelName = "resnet50.a1_in1k"
    """The timm CNN whose last feature map gives each object's region features."""
    region_size: PhotoSize | None = 224
    """Side in pixels of the square that a photo is resized to for `graphs.region_backbone`. `null` keeps the
    photo's size, up to 2,048 px."""
    region_head: bool = False
    """Pass each region through the layers between that feature map and the CNN's classifier, as Faster R-CNN
    does. For VGG-16 these are the fully connected layers, which give 4,096 values in place of 512."""
    max_objects: Annotated[int, Field(ge=1, le=100)] = 16
    """Maximum number of objects in a scene graph. The most confident are kept."""
    max_relations: Annotated[int, Field(ge=0, le=1000)] = 32
    """Maximum number of relations in a scene graph. The most confident are kept."""
    relations: str = "auto"
    """The source of a scene graph's relations: `spatial` (box geometry), a relation classifier's URI or
    folder, or `auto` (the classifier trained in this workspace, or else `spatial`)."""


class Text(Section):
    min_count: PositiveInt = 6
    """Words that occur fewer times than this in the training stories become the unknown word."""
    max_tokens: Annotated[int, Field(ge=1, le=512)] = 30
    """Maximum sentence length in tokens, both in training and in writing."""


class Network(Section):
    hidden: Annotated[int, Field(ge=2, multiple_of=2)] = 512
    """Width of encoded photos and of the decoder's state. The album GRU has half of it in each direction."""
    embedding: PositiveInt = 512
    """Width of the word embeddings."""
    output: PositiveInt = 256
    """Width of the decoder's last hidden layer, before the softmax."""
    photo_dropout: Share = 0.2
    """Dropout rate on encoded photos."""
    output_dropout: Share = 0.5
    """Dropout rate on the decoder's last hidden layer."""
    shortcut: bool = True
    """Feed the photo to the decoder's last hidden layer too, which grounds words in far fewer epochs."""
    attention: Literal["dot", "additive", "location", "key_only"] | ImportPath = "dot"
    """The attention over a photo's objects: `dot`, `additive`, `location`, `key_only`, or your own
    `package:Class`, which then attends to concepts too."""
    encoder: ImportPath | None = None
    """Your own photo encoder, as `package:Class`."""
    decoder: ImportPath | None = None
    """Your own recurrent cell, as `package:Class`, to replace the decoder's GRU."""
    history: bool = False
    """Condition each sentence on the words of the earlier sentences."""

    @property
    def own_parts(self) -> dict[str, str]:
        """The import paths of a researcher's classes, by the part that each replaces."""
        paths = {"encoder": self.encoder, "attention": self.attention, "decoder": self.decoder}
        return {part: path for part, path in paths.items() if path and not path.isidentifier()}


class Optimiser(Section):
    epochs: PositiveInt = 100
    """Number of passes over the training data."""
    batch_size: PositiveInt = 64
    """Examples per optimiser step, summed over all ranks."""
    learning_rate: PositiveFloat = 4e-4
    """Adam's initial learning rate."""
    betas: tuple[Share, Share] = (0.8, 0.999)
    """Adam's decay rates for its first and second moments."""
    clip: PositiveFloat = 10.0
    """Maximum gradient norm. Larger gradients are scaled down to it."""
    patience: PositiveInt = 4
    """The learning rate is halved after this many epochs without a better validation score."""
    decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Factor by which the learning rate is multiplied after every epoch."""


class Training(Optimiser):
    sampling_step: Share = 0.05
    """Scheduled sampling: each increase in the share of input words that are the model's own samples."""
    sampling_every: PositiveInt = 5
    """Scheduled sampling: the number of epochs between increases of the share of sampled words."""
    sampling_max: Share = 0.25
    """Scheduled sampling: the maximum share of input words that are the model's own samples."""
    select_by: Criterion = "meteor"
    """The validation metric that picks the best checkpoint. `loss` is the fastest, as it needs no stories to
    be written between epochs."""
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Share of the training albums that the storyteller learns from. Rules are still mined on all of them."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    """Number of times that an epoch shows each story, so that a small data set gets enough steps between
    validations."""


class Pretraining(Optimiser):
    epochs: PositiveInt = 10
    """Number of passes over the scene graphs, for each candidate graph encoder."""
    learning_rate: PositiveFloat = 1e-3
    """Adam's initial learning rate for the graph encoder."""
    betas: tuple[Share, Share] = (0.9, 0.999)
    """Adam's decay rates for its first and second moments."""
    patience: PositiveInt = 1
    """The graph encoder's learning rate is halved after this many epochs without a lower validation loss."""
    seed: NonNegativeInt = 0
    """Random seed of the graph encoder's pretraining. Storytellers with different values of `seed` share one
    encoder."""
    encoder: Literal["mrgcn", "transformer"] = "mrgcn"
    """The graph encoder's architecture: `mrgcn` or `transformer`."""
    residual: bool = True
    """Keep each object's region feature in its embedding, joined by the whole photo's, which the global node
    then holds. `false` is SGEmb's form, in which only what helps to name the objects is kept."""
    edges: bool = True
    """Give the graph encoder the edges. `false` embeds each node alone, which shows what the edges add."""
    widths: Grid[Annotated[int, Field(ge=4, multiple_of=4)]] = (512,)
    """Widths of the graph encoder that the grid search tries."""
    lstm_widths: Grid[PositiveInt] = (256,)
    """Widths of the label-decoding LSTM that the grid search tries."""
    layers: Grid[Annotated[int, Field(ge=1, le=6)]] = (1, 2)
    """Numbers of graph encoder layers, from 1 to 6, that the grid search tries."""
    dropout: Share = 0.2
    """Dropout rate in the graph encoder and the label decoder."""
    ablations: bool = False
    """Also train the best candidate without relations, and a label decoder without any graph, for
    comparison."""

    @model_validator(mode="after")
    def _can_do_without_edges(self) -> Self:
        if self.encoder == "transformer" and not self.edges:
            raise ValueError("edges=false needs encoder=mrgcn, as a transformer joins all nodes anyway")
        return self

    def for_keys(self) -> dict[str, Any]:
        """The settings as stored keys hold them: SGEmb's own form names neither of its departures."""
        unnamed = {"residual"} if not self.residual else set()
        return self.model_dump(mode="json", exclude=unnamed | ({"edges"} if self.edges else set()))


class RelationTraining(Optimiser):
    epochs: PositiveInt = 10
    """Number of passes over the annotated relations."""
    batch_size: PositiveInt = 256
    """Annotated relations per optimiser step, summed over all ranks."""
    learning_rate: PositiveFloat = 3e-3
    """Adam's initial learning rate for the relation classifier."""
    betas: tuple[Share, Share] = (0.9, 0.999)
    """Adam's decay rates for its first and second moments."""
    decay: Annotated[float, Field(gt=0, le=1)] = 0.85
    """Factor by which the relation classifier's learning rate is multiplied after every epoch."""
    seed: NonNegativeInt = 0
    """Random seed of the relation classifier's training."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The sentence encoder that embeds object labels, so that a detector's labels may differ from those of
    the annotations."""
    hidden: PositiveInt = 128
    """Width of the relation classifier's hidden layers."""
    dropout: Share = 0.2
    """Dropout rate on the label vectors and before the relation classifier's outputs."""


class Steering(Section):
    no_repeat: Annotated[int, Field(ge=0, le=8)] = 0
    """No n-gram of this many tokens may occur twice in a story. 0 turns the ban off."""
    grounding: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Bonus in log probability for each noun that is new to the story, multiplied by its support: its
    concept's score, or 1 for an object's label."""
    guessing: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Penalty in log probability for each noun that no concept or object supports."""
    cliches: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Further penalty in log probability for an unsupported noun that ends one of the training stories' most
    common three-word phrases."""
    variety: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Penalty in log probability for a word, multiplied by the number of times that the story already has
    it."""
    min_tokens: NonNegativeInt = 0
    """Minimum sentence length. A shorter candidate loses 3 in log probability."""
    temperature: Annotated[float, Field(ge=0, le=10)] = 0.0
    """Sampling temperature. 0 uses beam search. Above 0, each sentence is the best of `decoding.beam`
    samples."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 0.9
    """Nucleus sampling: a word is drawn from the most likely words whose probabilities add up to this."""

    @property
    def needs_support(self) -> bool:
        """Whether the search needs to know which nouns a photo's evidence supports."""
        return bool(self.grounding or self.guessing or self.cliches)

    @property
    def changes_scores(self) -> bool:
        return bool(self.needs_support or self.no_repeat or self.variety or self.min_tokens)


class Decoding(Steering):
    beam: Annotated[int, Field(ge=1, le=64)] = 3
    """Beam width, or the number of samples for each sentence if `decoding.temperature` is above 0."""


class Evaluation(Section):
    level: Literal["album", "sequence"] = "album"
    """The unit of scoring, `album` or photo `sequence`, that picks checkpoints and is printed. MLflow gets
    the scores of both."""
    punctuation: Literal["auto", "keep", "drop"] = "auto"
    """Whether to `keep` or `drop` punctuation before scoring. `auto` follows each field's custom, and drops
    it only if all stories are one-photo captions."""
    albums: PositiveInt | None = None
    """Score at most this many albums of each split, drawn at random but the same for every model. `null`:
    all."""
    score_test: bool = True
    """Write and score stories for the test split. `false` scores only the validation split."""


class Spark(Section):
    master: str = "local[*]"
    """Spark's master URL."""
    properties: dict[str, str | bool] = {}
    """Spark properties, which override those of `conf/spark/spark.properties`."""


class DeepSpeed(Section):
    config: str = "zero1"
    """The DeepSpeed configuration: `zero0`, `zero1`, `zero2`, or the path of a JSON file."""
    precision: Literal["fp32", "bf16"] = "fp32"
    """Precision of weights and activations in training."""
    cuda_graphs: bool = False
    """On a GPU, replay the storyteller's training step as a CUDA graph. This has never run on a GPU."""
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 300
    """A long epoch is checkpointed after the step that ends this many seconds since the last checkpoint."""
    ranks: PositiveInt | None = None
    """Training processes on each machine. `null`: one for each GPU or, without GPUs, for each NUMA node."""
    hostfile: str | None = None
    """The path of DeepSpeed's hostfile, for training on several machines."""


class Settings(Section):
    model: Literal["baseline", "vscmr", "graph_global", "regions", "sgemb", "fused", "seen"] = "vscmr"
    """The evidence that stories are written from: `baseline` (the CNN vector), `vscmr` (that and concepts),
    `graph_global` (the scene graph's global node), `regions` (objects' region features), `sgemb` (graph
    embeddings), `fused` (CNN vector, concepts and graph embeddings) or `seen` (the words that an image-text
    backbone sees)."""
    name: str | None = None
    """What the model is called in MLflow and in reports. `null`: the value of `model`."""
    evidence: tuple[str, ...] = ()
    """Evidence sources to add to those of `model`, by their names in `storymine/evidence/kinds.py`."""
    writer: str | None = None
    """The writer, by its name in `storymine/models/writers/kinds.py`. `null`: `language` for `model=seen`,
    and otherwise `word_level`, the papers' network."""
    seed: NonNegativeInt = 0
    """Random seed of the storyteller: its initial weights, its share and order of the training stories,
    dropout and sampling."""
    tables: str | None = None
    """Folder or URI of the Delta tables. `null`: `tables/` in the workspace."""
    max_rejected: Annotated[float, Field(ge=0, le=1)] = 0.2
    """A run stops if more than this share of a data set's stories is rejected."""
    data: Data = Data()
    split: Split = Split()
    features: Features = Features()
    rules: Rules = Rules()
    concepts: Concepts = Concepts()
    seen: Seen = Seen()
    language: Language = Language()
    graphs: Graphs = Graphs()
    relations: RelationTraining = RelationTraining()
    pretraining: Pretraining = Pretraining()
    text: Text = Text()
    network: Network = Network()
    training: Training = Training()
    decoding: Decoding = Decoding()
    evaluation: Evaluation = Evaluation()
    spark: Spark = Spark()
    deepspeed: DeepSpeed = DeepSpeed()
