"""Every setting, with its bounds. The defaults are VSCMR's, but for the backbone, concepts and shortcut."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar, get_origin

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
# A folder is stored in models, which are used from other working directories.
ModelName = Annotated[
    str, AfterValidator(lambda name: str(Path(name).resolve()) if Path(name).is_dir() else name)
]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _keywords_in_any_case(cls, value: object, field: ValidationInfo) -> object:
        is_keyword = get_origin(cls.model_fields[str(field.field_name)].annotation) is Literal
        return value.lower() if is_keyword and isinstance(value, str) else value


class Data(Section):
    train: tuple[str, ...] = ()
    """Data sets to train on. Empty: those given with `--data`, else those used last."""
    mine: tuple[str, ...] = ()
    """Data sets to mine rules from. Empty: those trained on that have photos, else all but the sample."""
    score: tuple[str, ...] = ()
    """Data sets to validate and test on. Empty: those trained on."""
    photos: tuple[str, ...] | None = None
    """Data sets whose photos also pretrain the graph encoder. `null`: all from `photos:DIR`; `[]`: none."""
    relations: tuple[str, ...] | None = None
    """Data sets to train the relation classifier on. `null`: all from `relations:PATH`."""


class Split(Section):
    seed: NonNegativeInt = 0
    """Seed of the split by album, for sources that give no split."""
    val: Share = 0.1
    """Share of albums for validation."""
    test: Share = 0.1
    """Share of albums for testing."""

    @model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.val + self.test >= 1:
            raise ValueError("val and test together must be less than 1")
        return self


class Features(Section):
    backbone: ModelName = "resnet50.a1_in1k"
    """A timm model: its name and weights' tag, a repository on huggingface.co, or a folder."""
    size: PhotoSize | None = 224
    """The whole photo is resized to a square of this side. `null` keeps its size, up to 2,048 px."""
    reduced_decoding: bool = False
    """Decode a large JPEG at a fraction of its size. It is much faster, and changes the vectors slightly."""
    batch_size: PositiveInt = 16
    """Photos per forward pass."""
    chunk_size: PositiveInt = 8192
    """Photos per Delta commit: the most work that an interruption loses."""


class Rules(Section):
    top_k: Annotated[int, Field(ge=1, le=32)] = 10
    """Strongest channels in a photo's transaction."""
    min_count: PositiveInt = 3
    """Least number of photos with both the antecedent and the word."""
    min_confidence: Annotated[float, Field(gt=0, le=1)] = 0.6
    """Least share of the antecedent's photos that have the word."""
    max_length: PositiveInt | None = None
    """Most channels in an antecedent. `null`: no cap."""
    engine: Literal["fpgrowth", "kernel"] = "fpgrowth"
    """What finds the antecedents: `fpgrowth` (`pyspark.ml.fpm`) or the faster `kernel`. Both agree."""
    max_itemsets: PositiveInt = 50_000_000
    """Mining is refused if it is estimated to meet more frequent sets of channels."""
    file: Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser().resolve()))] | None = None
    """A rule set from `rules export` or `rules merge`, used in place of mining."""


class Concepts(Section):
    leak_free: bool = True
    """Give training photos the concepts of rules mined without their album."""
    scope: Literal["photo", "story"] = "photo"
    """A sentence attends to its own photo's concepts, or to those of the whole story."""
    method: Literal["rules", "weighted"] = "rules"
    """`rules`: the paper's, where one rule suffices. `weighted`: one-channel rules whose weights add up."""
    count: Annotated[int, Field(ge=1, le=256)] = 15
    """With `weighted`, the most concepts of a photo."""
    sparsity: PositiveFloat = 1.0
    """With `weighted`, the standard errors by which a rule must help. Higher gives fewer rules."""
    scores: bool = False
    """The decoder also gets each concept's score, and can favour its word directly."""


class Bridge(Section):
    text_encoder: ModelName = "sentence-transformers/all-MiniLM-L6-v2"
    """The model whose embeddings photos and text share, when a data set has no photos."""
    sentences: bool = True
    """A photo without a caption is described by its sentence's words. `false` leaves its stories out."""
    noise: Annotated[float, Field(ge=0, le=1)] = 0.8
    """Share of a stand-in's vector that is a similar real photo's. 0 also borrows no concepts."""
    recall: Annotated[float, Field(ge=0, le=1)] = 0.6
    """Chance that a word of a description becomes a concept, if a photo could give it."""
    class_names: Annotated[float, Field(ge=0)] = 1.0
    """Weight of the backbone's class names in a photo's vector. They are concepts too, unless it is 0."""
    objects: bool = False
    """The labels of the objects that `graphs.detector` finds are concepts too."""


class Graphs(Section):
    detector: ModelName = "facebook/detr-resnet-50"
    """A transformers object detector: a repository on huggingface.co, or a folder."""
    size: PhotoSize = 480
    """The shorter side of the photo that the detector sees."""
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.7
    """Least confidence of a detected object."""
    region_backbone: ModelName = "resnet50.a1_in1k"
    """The timm CNN whose last feature map gives region features."""
    region_size: PhotoSize | None = 224
    """As `features.size`, for that CNN."""
    max_objects: Annotated[int, Field(ge=1, le=100)] = 16
    """Most objects in a graph; the surest are kept."""
    max_relations: Annotated[int, Field(ge=0, le=1000)] = 32
    """Most relations in a graph; the surest are kept."""
    relations: str = "auto"
    """`spatial`, a relation classifier's URI or folder, or `auto`: the one trained here, else `spatial`."""


class Text(Section):
    min_count: PositiveInt = 6
    """Training words seen less often become the unknown word."""
    max_tokens: Annotated[int, Field(ge=1, le=512)] = 30
    """Longest sentence that is trained on or written."""


class Network(Section):
    hidden: Annotated[int, Field(ge=2, multiple_of=2)] = 512
    """Width of photo vectors and of the decoder; the album GRU has half of it each way."""
    embedding: PositiveInt = 512
    """Width of word embeddings."""
    output: PositiveInt = 256
    """Width of the layer before the vocabulary."""
    photo_dropout: Share = 0.2
    """Dropout on photo vectors."""
    output_dropout: Share = 0.5
    """Dropout before the vocabulary."""
    shortcut: bool = True
    """The layer before the vocabulary also sees the photo, which grounds words in far fewer epochs."""
    attention: Literal["dot", "additive", "location", "key_only"] | ImportPath = "dot"
    """Weighs objects: `dot`, `additive`, `location` or `key_only`. Your own class weighs concepts too."""
    encoder: ImportPath | None = None
    """Your own photo encoder, as `package:Class`."""
    decoder: ImportPath | None = None
    """Your own decoder, as `package:Class`."""
    history: bool = False
    """Each sentence is written from the words of those before it too. A language model always is."""
    language_model: ModelName | None = None
    """A pretrained T5 or causal language model, on huggingface.co or in a folder, in the GRU's place."""
    lora_rank: NonNegativeInt = 16
    """Rank of the language model's LoRA adapters. 0 trains all of its weights."""

    @model_validator(mode="after")
    def _has_one_decoder(self) -> Self:
        if self.language_model and self.decoder:
            raise ValueError("language_model and decoder both name the decoder; set one")
        return self

    @property
    def own_parts(self) -> dict[str, str]:
        """The import paths of a researcher's classes, by the part that each stands for."""
        paths = {"encoder": self.encoder, "attention": self.attention, "decoder": self.decoder}
        return {part: path for part, path in paths.items() if path and not path.isidentifier()}


class Optimiser(Section):
    epochs: PositiveInt = 100
    """Passes over the training data."""
    batch_size: PositiveInt = 64
    """Examples per step, over all ranks together."""
    learning_rate: PositiveFloat = 4e-4
    """Adam's first learning rate."""
    betas: tuple[Share, Share] = (0.8, 0.999)
    """Adam's betas."""
    clip: PositiveFloat = 10.0
    """Largest gradient norm."""
    patience: PositiveInt = 4
    """The rate is halved after this many validations without a better score."""
    decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The rate is multiplied by this after every epoch."""


class Training(Optimiser):
    sampling_step: Share = 0.05
    """Rise in the share of input words that are the model's own samples."""
    sampling_every: PositiveInt = 5
    """Epochs between rises."""
    sampling_max: Share = 0.25
    """Highest share of sampled words."""
    select_by: Criterion = "meteor"
    """The validation figure that picks the best checkpoint. `loss` spares telling stories between epochs."""
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Share of the training albums that the storyteller learns from. Rules are still mined on all."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    """Times that an epoch shows each story, so that a small set gets enough steps between validations."""


class Pretraining(Optimiser):
    epochs: PositiveInt = 10
    learning_rate: PositiveFloat = 1e-3
    betas: tuple[Share, Share] = (0.9, 0.999)
    patience: PositiveInt = 1
    seed: NonNegativeInt = 0
    """As `seed`, for the graph encoder. Storytellers of all seeds share one."""
    encoder: Literal["mrgcn", "transformer"] = "mrgcn"
    """The graph encoder: `mrgcn` or `transformer`."""
    widths: Grid[Annotated[int, Field(ge=4, multiple_of=4)]] = (512,)
    """Encoder widths to try."""
    lstm_widths: Grid[PositiveInt] = (256,)
    """LSTM widths to try."""
    layers: Grid[Annotated[int, Field(ge=1, le=6)]] = (1, 2)
    """Numbers of encoder layers to try, from 1 to 6."""
    dropout: Share = 0.2
    """Dropout in the encoder and the label decoder."""
    ablations: bool = False
    """Also train the winner without relations, and a decoder without any graph, for comparison."""


class RelationTraining(Optimiser):
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 3e-3
    betas: tuple[Share, Share] = (0.9, 0.999)
    decay: Annotated[float, Field(gt=0, le=1)] = 0.85
    seed: NonNegativeInt = 0
    """As `seed`, for the classifier."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The model that embeds object labels, so that a detector's labels need not be the annotations'."""
    hidden: PositiveInt = 128
    """Width of the classifier's layers."""
    dropout: Share = 0.2
    """Dropout on label vectors and before the outputs."""


class Steering(Section):
    no_repeat: Annotated[int, Field(ge=0, le=8)] = 0
    """No phrase of this many words occurs twice in a story. 0 allows any."""
    grounding: Annotated[float, Field(ge=0, le=100)] = 0.0
    """A candidate gains this much log probability, times its support, for each noun new to the story."""
    guessing: Annotated[float, Field(ge=0, le=100)] = 0.0
    """It loses this much for each noun that no concept or object supports."""
    cliches: Annotated[float, Field(ge=0, le=100)] = 0.0
    """It loses this much more if that noun ends one of the training stories' commonest phrases."""
    variety: Annotated[float, Field(ge=0, le=100)] = 0.0
    """It loses this much for a word, times the number of times that the story has it already."""
    min_tokens: NonNegativeInt = 0
    """It loses much for ending before it has so many words."""
    temperature: Annotated[float, Field(ge=0, le=10)] = 0.0
    """Above 0, `beam` candidates are sampled for each sentence instead of searched for."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 0.9
    """A word is sampled from the likeliest that together have this probability."""

    @property
    def needs_support(self) -> bool:
        """Whether it asks which nouns a photo bears out."""
        return bool(self.grounding or self.guessing or self.cliches)

    @property
    def changes_scores(self) -> bool:
        return bool(self.needs_support or self.no_repeat or self.variety or self.min_tokens)


class Decoding(Steering):
    beam: Annotated[int, Field(ge=1, le=64)] = 3
    """Beam width."""

    @property
    def steering(self) -> Steering:
        return Steering(**self.model_dump(exclude={"beam"}))


class Evaluation(Section):
    level: Literal["album", "sequence"] = "album"
    """The level that picks checkpoints and is printed. MLflow gets both."""
    punctuation: Literal["auto", "keep", "drop"] = "auto"
    """`auto` follows each field's custom: it drops punctuation when all stories are one-photo captions."""
    score_test: bool = True
    """`false` leaves the test split untold and unscored."""


class Spark(Section):
    master: str = "local[*]"
    """Spark's master URL."""
    properties: dict[str, str | bool] = {}
    """Spark properties, over those of `conf/spark/spark.properties`."""


class DeepSpeed(Section):
    config: str = "zero1"
    """`zero0`, `zero1`, `zero2`, or the path of a DeepSpeed JSON file."""
    precision: Literal["fp32", "bf16"] = "fp32"
    """Precision of weights and activations in training."""
    cuda_graphs: bool = False
    """On a GPU, replay the storyteller's training step as a CUDA graph. This has never run on a GPU."""
    ranks: PositiveInt | None = None
    """Processes on each machine. `null`: one a GPU or, without any, one a NUMA node."""
    hostfile: str | None = None
    """DeepSpeed's hostfile, to train on several machines."""


class Settings(Section):
    model: Literal["baseline", "vscmr", "graph_global", "regions", "sgemb", "fused"] = "vscmr"
    """What the decoder writes from: `baseline`, `vscmr`, `graph_global`, `regions`, `sgemb` or `fused`."""
    evidence: tuple[str, ...] = ()
    """Further evidence sources, by the names that `storymine/evidence/kinds.py` gives them."""
    writer: str | None = None
    """A writer that `storymine/models/writers/kinds.py` names. `null`: `word_level`, the papers' network."""
    seed: NonNegativeInt = 0
    """Seed of the storyteller's first weights, its share and order of examples, dropout and sampling."""
    tables: str | None = None
    """Folder or URI of the Delta tables. `null`: `tables/` in the workspace."""
    max_rejected: Annotated[float, Field(ge=0, le=1)] = 0.2
    """A run stops if more than this share of a data set's stories is rejected."""
    data: Data = Data()
    split: Split = Split()
    features: Features = Features()
    rules: Rules = Rules()
    concepts: Concepts = Concepts()
    bridge: Bridge = Bridge()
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
