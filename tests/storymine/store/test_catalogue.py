import random

from storymine.store.catalogue import ClientCatalogue, DatabaseCatalogue
from storymine.store.registry import EXPERIMENT, Registry
from storymine.store.workspace import Workspace

MODELS = "first", "second"


def answers(catalogue, runs):
    models = [(catalogue.versions(name), catalogue.aliases(name)) for name in (*MODELS, "unknown")]
    return catalogue.experiment(EXPERIMENT), [catalogue.has_run(run) for run in (*runs, "0" * 32)], models


def test_the_database_answers_as_mlflows_client_after_any_change(tmp_path):
    registry, choose = Registry(Workspace(tmp_path / "a workspace")), random.Random(0)
    direct = DatabaseCatalogue(tmp_path / "a workspace" / "mlflow" / "mlflow.db")
    plain, runs, versions = ClientCatalogue(registry.lookup), [], []
    (files := tmp_path / "files").mkdir()
    (files / "weights").touch()

    def register():
        run = registry.new_run("run", {})
        runs.append(run.id)
        versions.append(run.register_folder(files, choose.choice(MODELS), {"a": "b"}).split("/")[1:])

    def name_alias():
        name, number = choose.choice(versions)
        registry.client.set_registered_model_alias(name, choose.choice(["champion", "other"]), number)

    def delete_version():
        registry.client.delete_model_version(*versions.pop(choose.randrange(len(versions))))

    def tag():
        registry.client.set_model_version_tag(*choose.choice(versions), choose.choice("abc"), "changed")

    def delete_run():
        registry.client.delete_run(choose.choice(runs))

    def delete_experiment():
        registry.client.delete_experiment(registry.experiment().experiment_id)

    changes = [register, name_alias, delete_version, tag, delete_run] * 4
    choose.shuffle(changes)
    for change in [*[register] * 5, *changes, delete_experiment]:
        assert answers(direct, runs) == answers(plain, runs)
        change()
    experiment, active, models = answers(direct, runs)
    assert (experiment, active, models) == answers(plain, runs)
    assert experiment.lifecycle_stage == "deleted"
    assert sum(len(found) for found, _ in models) == 5
