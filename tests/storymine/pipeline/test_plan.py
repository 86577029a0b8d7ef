import pytest

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import stale_stages
from storymine.pipeline.stages import STAGES
from storymine.pipeline.status import _stale
from storymine.pipeline.targets import remember, stages_behind, stages_of, training_inputs
from storymine.pipeline.training import story_training
from storymine.schemas import STORIES
from storymine.store.lineage import Record
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Source, Workspace


@pytest.fixture
def workspace(tmp_path):
    workspace, stories = Workspace(tmp_path), Source(kind="stories", path="/stories.csv")
    with workspace.editing() as state:
        state.datasets = {name: Dataset(stories=stories) for name in ("a", "b")}
        state.datasets["vectors"] = Dataset(stories=stories, vectors=Source(kind="features", path="/x.npz"))
        state.last_datasets = ["a"]
    return workspace


def stages(workspace, *overrides):
    plan = Plan(workspace, load_settings(None, overrides))
    return stages_behind(plan, *training_inputs(plan))


def commit(tables, part, digest, inputs=(), code_version=None):
    code_version = code_version or next((x.code_version for x in STAGES.values() if x.table is part.table), 1)
    record = Record(digest=digest, inputs=list(map(tables.snapshot, inputs)), code_version=code_version)
    tables.write(part, part.table.schema.empty_table(), record)


@pytest.mark.parametrize(
    ("override", "redone"),
    [
        ("training.epochs=1", []),
        ("features.batch_size=1", []),
        ("concepts.leak_free=false", ["concepts"]),
        ("rules.min_count=4", ["mine_rules", "rule_candidates", "concepts"]),
        ("rules.top_k=5", ["image_transactions", "mine_rules", "rule_candidates", "concepts"]),
        ("features.size=64", ["features", "image_transactions", "mine_rules", "rule_candidates", "concepts"]),
    ],
)
def test_a_setting_names_new_variants_of_exactly_the_tables_that_depend_on_it(workspace, override, redone):
    before = {stage.output for stage in stages(workspace)}
    assert [
        stage.declaration.job for stage in stages(workspace, override) if stage.output not in before
    ] == redone


@pytest.mark.parametrize(
    ("override", "again"),
    [
        *((each, True) for each in ("training.epochs=1", "concepts.scope=story", "decoding.beam=2")),
        *(
            (each, False)
            for each in ("concepts.count=3", "language.lora_rank=2", "network.attention=additive")
        ),
        *((each, False) for each in ("graphs.size=64", "rules.engine=kernel", "deepspeed.ranks=2")),
    ],
)
def test_only_a_setting_that_the_model_uses_trains_it_again(workspace, override, again):
    planned = stages(workspace)
    for part in {part for stage in planned for part in stage.inputs if not part.key}:
        commit(workspace.tables, part, "first")
    for stage in planned:
        commit(workspace.tables, stage.output, "first", stage.inputs)
    before, after = (story_training(Plan(workspace, load_settings(None, each))) for each in ([], [override]))
    assert (before.folder != after.folder) == again


def test_new_weights_in_a_language_models_folder_train_again(workspace, tmp_path):
    planned = stages(workspace, "model=seen")
    for part in (planned[0].inputs[0], Part(STORIES, "a")):
        commit(workspace.tables, part, "first")
    for stage in planned:
        commit(workspace.tables, stage.output, "first", stage.inputs)
    (folder := tmp_path / "network").mkdir()

    def training(weights):
        (folder / "model.safetensors").write_text(weights)
        settings = load_settings(None, ["model=seen", f"language.model={folder}"])
        return story_training(Plan(workspace, settings)).folder

    assert training("one") == training("one") != training("other")


@pytest.mark.parametrize("job", ["objects", "scene_graphs"])
def test_a_job_that_needs_photos_names_the_data_sets_that_have_some(workspace, job):
    with workspace.editing() as state:
        state.datasets["diary"] = Dataset(stories=Source(kind="text", path="/diary.txt"))
        state.last_datasets = ["diary"]
    with pytest.raises(InputError, match=r"none in diary\..*: a, b, vectors\."):
        stages_of(Plan(workspace, load_settings(None, ["data.mine=a"])), STAGES[job])


def test_a_second_data_set_reuses_the_firsts_per_photo_work(workspace):
    both = {stage.output for stage in stages(workspace, "data.train=a,b")}
    kept = [stage.declaration.job for stage in stages(workspace) if stage.output in both]
    assert kept == ["features", "image_transactions", "text_transactions"]


def test_the_baseline_mines_nothing(workspace):
    assert [stage.declaration.job for stage in stages(workspace, "model=baseline")] == ["features"]


def test_only_changed_contents_make_a_stage_stale(workspace):
    planned, tables = stages(workspace), workspace.tables
    by_job = {stage.declaration.job: stage for stage in planned}
    photos, stories = by_job["features"].inputs[0], by_job["text_transactions"].inputs[0]
    for part in (photos, stories):
        commit(tables, part, "first")
    for stage in planned:
        commit(tables, stage.output, "first", stage.inputs)

    commit(tables, photos, "first")
    assert stale_stages(planned, tables) == []
    commit(tables, stories, "second")
    stale = [stage.declaration.job for stage in stale_stages(planned, tables)]
    assert stale == ["text_transactions", "mine_rules", "rule_candidates", "concepts"]
    # The new sentences turn out to have the same lemmas.
    commit(tables, by_job["text_transactions"].output, "first", [stories])
    assert stale_stages(planned, tables) == []


def test_rules_of_one_backbone_are_not_applied_to_another(workspace):
    with pytest.raises(InputError, match=r"vectors: undeclared; a: resnet50\.a1_in1k at size 224"):
        stages(workspace, "data.mine=vectors")


def test_an_unknown_data_set_is_named_beside_the_known(workspace):
    with pytest.raises(InputError, match=r"no data set 'c'\. It has: a, b, vectors"):
        stages(workspace, "data.train=c")


def test_photos_without_stories_join_pretraining_unless_switched_off(workspace):
    with workspace.editing() as state:
        state.datasets["folder"] = Dataset(photos=Source(kind="photos", path="/folder"))
    assert Plan(workspace, load_settings()).pretrained == ("a", "folder")
    assert Plan(workspace, load_settings(None, ["data.photos=[]"])).pretrained == ("a",)


def test_an_encoder_can_be_pretrained_on_photos_without_any_stories(workspace):
    with workspace.editing() as state:
        state.datasets = {"folder": Dataset(photos=Source(kind="photos", path="/folder"))}
        state.last_datasets = []
    plan = Plan(workspace, load_settings())
    assert [stage.label for stage in stages_of(plan, STAGES["scene_graphs"])] == ["scene_graphs (folder)"]
    assert stages_of(plan, STAGES["graph_embeddings"]) == []


def test_a_classifier_that_the_store_no_longer_has_gives_way_to_spatial_relations(workspace):
    with workspace.editing() as state:
        state.relation_models[Registry(workspace).identity] = "models:/storymine-relations/1"
    assert Plan(workspace, load_settings()).relation_model == "spatial"


def test_a_table_that_older_code_made_is_stale(workspace):
    (stage,) = stages(workspace, "model=baseline")
    commit(workspace.tables, stage.inputs[0], "first")
    commit(
        workspace.tables, stage.output, "first", stage.inputs, code_version=stage.declaration.code_version - 1
    )
    assert stage.is_stale(workspace.tables)


@pytest.mark.parametrize(
    ("setting", "job"),
    [
        ("features.backbone", "features"),
        ("graphs.region_backbone", "objects"),
        ("graphs.detector", "objects"),
    ],
)
def test_new_weights_in_a_folder_name_a_new_variant(workspace, tmp_path, setting, job):
    (folder := tmp_path / "network").mkdir()

    def variant(name, contents):
        (folder / name).write_text(contents)
        return stages_of(Plan(workspace, load_settings(None, [f"{setting}={folder}"])), STAGES[job])[0].output

    first = variant("model.safetensors", "one")
    assert variant("README.md", "notes") == variant("model.safetensors", "one") == first
    assert variant("model.safetensors", "other") != first


def test_text_alone_gives_seen_words_and_rules_and_is_refused_by_the_papers_models(workspace):
    with workspace.editing() as state:
        state.datasets["diary"] = Dataset(stories=Source(kind="text", path="/diary.txt"))
    jobs = [x.declaration.job for x in stages(workspace, "data.train=diary", "model=seen", "seen.rules=true")]
    assert "features" not in jobs and {"seen_words", "mine_rules", "concepts"} <= set(jobs)
    with pytest.raises(InputError, match=r"diary has no photos.*Use --config best"):
        stages(workspace, "data.train=a,diary")


def test_status_lists_the_last_runs_stages_until_other_data_is_ingested(workspace):
    with workspace.editing() as state:
        state.last_datasets = ["a", "b"]
    remember(Plan(workspace, load_settings(None, ["model=baseline", "data.train=a"])))
    assert _stale(workspace) == ["features (a)", "train"]
    with workspace.editing() as state:
        state.datasets["c"], state.last_datasets = state.datasets["b"], ["c"]
    assert _stale(workspace) == ["features (c)", "train"]
