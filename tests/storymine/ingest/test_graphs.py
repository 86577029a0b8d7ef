import json
import os
import pickle

import numpy as np
import pytest
from PIL import Image

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.ingest.updating import ingest, parse_source, refresh
from storymine.schemas import IMPORTED_GRAPHS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.vision.photos import open_photo
from tests.storymine.ingest.test_updating import commits, stories

PART = Part(IMPORTED_GRAPHS, "pictures")
ENTRY = {
    "pred_boxes": [[0, 0, 256, 128], [512, 256, 1024, 512]],
    "pred_classes": [1, 2],
    "obj_scores": [0.25, 0.75],
    "pred_rel_inds": [[1, 0], [0, 1]],
    "rel_scores": [[0.75, 0.25, 0], [0.125, 0.125, 0.75]],
}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def pictures(folder, *names, size=(80, 40)):
    for name in names:
        (folder / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size).save(folder / "pictures" / name)
    return parse_source(f"photos:{folder / 'pictures'}")


def kern(folder, **changes):
    (folder := folder / "kern").mkdir(exist_ok=True)
    entries = [{key: np.array(value) for key, value in (ENTRY | each).items()} for each in changes.values()]
    (folder / "sgdet.pkl").write_bytes(pickle.dumps(entries))
    (folder / "photo_ids.txt").write_text("\r\n".join(changes) + "\r\n", encoding="utf-8-sig")
    dicts = {"idx_to_label": {"1": "man", "2": "horse"}, "idx_to_predicate": {"1": "under", "2": "riding"}}
    (folder / "VG-SGG-dicts.json").write_text(json.dumps(dicts))
    return parse_source(f"graphs:{folder}")


def benchmark(folder, name, box):
    graph = {"bbox": [box], "bbox_labels": [1], "bbox_scores": [0.5], "rel_all_scores": [[0.5, 0.5]]}
    graph |= {"rel_pairs": [[0, 0]], "rel_labels": [1], "rel_scores": [0.5]}
    info = {"idx_to_files": [name], "ind_to_classes": ["__background__", "man"]}
    info |= {"ind_to_predicates": ["__background__", "on"]}
    (folder / "custom_prediction.json").write_text(json.dumps({"0": graph}))
    (folder / "custom_data_info.json").write_text(json.dumps(info))
    return parse_source(f"graphs:{folder / 'custom_prediction.json'}")


def rows(workspace):
    return workspace.tables.read(PART).sort_by("photo_id").to_pylist()


def test_kern_s_graphs_are_named_sorted_and_scaled(workspace, tmp_path):
    ingest(workspace, [pictures(tmp_path, "day/p.jpg"), kern(tmp_path, P={})], Settings())
    (row,) = rows(workspace)
    assert row["photo_id"] == "day/p"
    assert [tuple(each.values()) for each in row["objects"]] == [
        ("horse", 0.75, [0.5, 0.5, 1, 1]),
        ("man", 0.25, [0, 0, 0.25, 0.25]),
    ]
    assert [tuple(each.values()) for each in row["relations"]] == [
        (1, 0, "riding", 0.75),
        (0, 1, "under", 0.25),
    ]
    assert workspace.tables.record(PART).settings["tool"] == "KERN"
    assert workspace.state().last_datasets == []


@pytest.mark.parametrize(("size", "frame"), [((40, 30), (800, 600)), ((30, 70), (429, 1001))])
def test_the_benchmark_s_boxes_are_in_its_resized_frame(workspace, tmp_path, size, frame):
    graphs = benchmark(tmp_path, "/copies/p.jpg", [0, frame[1] / 4, frame[0] / 2, frame[1]])
    ingest(workspace, [pictures(tmp_path, "day/p.jpg", size=size), graphs], Settings())
    (row,) = rows(workspace)
    assert row["objects"] == [{"label": "man", "score": 0.5, "box": [0, 0.25, 0.5, 1]}]
    assert row["relations"] == [{"subject": 0, "object": 0, "label": "on", "score": 0.5}]
    assert workspace.tables.record(PART).settings["tool"] == "Scene-Graph-Benchmark"


def test_boxes_sit_on_their_objects_for_every_exif_orientation(workspace, tmp_path):
    photos, stored = pictures(tmp_path, "p1.png"), Image.new("RGB", (64, 32))
    stored.paste("white", (8, 4, 24, 12))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored.save(tmp_path / f"pictures/p{orientation}.png", exif=exif)
    graphs = kern(tmp_path, **{f"p{n}": {"pred_boxes": [[128, 64, 384, 192]] * 2} for n in range(1, 9)})
    assert ingest(workspace, [photos, graphs], Settings())[0].graphs == 8
    for row in rows(workspace):
        upright = open_photo((tmp_path / f"pictures/{row['photo_id']}.png").read_bytes())
        assert tuple(np.multiply(row["objects"][0]["box"], upright.size * 2)) == upright.getbbox()


def test_only_the_surest_objects_and_relations_are_kept(workspace, tmp_path):
    pairs = np.argwhere(~np.eye(120, dtype=bool))
    crowd = {
        "pred_boxes": [[0, 0, 9, 9]] * 120,
        "pred_classes": [1] * 120,
        "obj_scores": np.arange(120) / 128,
        "pred_rel_inds": pairs,
        "rel_scores": np.random.default_rng(0).random((len(pairs), 3), dtype=np.float32),
    }
    ingest(workspace, [pictures(tmp_path, "p.jpg"), kern(tmp_path, p=crowd)], Settings())
    (row,) = rows(workspace)
    assert [each["score"] * 128 for each in row["objects"]] == list(range(119, 19, -1))
    best = [
        max(scores[1:]) for pair, scores in zip(pairs, crowd["rel_scores"], strict=True) if min(pair) >= 20
    ]
    assert [each["score"] for each in row["relations"]] == sorted(best, reverse=True)[:1000]


def test_what_does_not_fit_is_rejected_and_counted_again_without_a_commit(workspace, tmp_path):
    faults = {
        "nothing": {key: [] for key in ENTRY},
        "flat": {"pred_boxes": [[5, 5, 5, 9], [0, 0, 9, 9]]},
        "label": {"pred_classes": [0, 1]},
        "nan": {"obj_scores": [np.nan, 1]},
        "pair": {"pred_rel_inds": [[0, 1], [0, 2]]},
        "tall": {"pred_boxes": [[0, 0, 500, 1000]] * 2},
        "twice": {},
    }
    photos = pictures(tmp_path, "bare.jpg", *(f"{name}.jpg" for name in faults))
    (result,) = ingest(workspace, [photos, kern(tmp_path, stray={}, TWICE={}, **faults)], Settings())
    assert [(len(row["objects"]), row["relations"]) for row in rows(workspace)] == [(1, []), (1, []), (0, [])]
    assert result.rejected == {
        "unreadable_graph": 2,
        "empty_box": 1,
        "unknown_label": 1,
        "graph_outside_photo": 1,
        "ambiguous_graph": 1,
        "missing_graph": 1,
        "graph_without_photo": 1,
    }
    before = commits(workspace)
    (again,) = refresh(workspace, ["pictures"], Settings())
    assert (again.changed, again.graphs, again.rejected, commits(workspace)) == (
        False,
        3,
        result.rejected,
        before,
    )


def test_graphs_follow_their_data_set_s_photos_and_their_own_contents(workspace, tmp_path):
    ingest(workspace, [pictures(tmp_path, "p.jpg"), kern(tmp_path, q={})], Settings())
    assert workspace.tables.snapshot(PART) and not rows(workspace)
    assert ingest(workspace, [pictures(tmp_path, "q.jpg")], Settings())[0].graphs == 1
    os.utime(tmp_path / "kern/sgdet.pkl", (1, 1))
    assert not refresh(workspace, ["pictures"], Settings())[0].changed
    kern(tmp_path, q={"pred_classes": [2, 2]})
    assert refresh(workspace, ["pictures"], Settings())[0].changed


def test_graphs_alone_join_the_last_stories_which_all_stay(workspace, tmp_path):
    photos, graphs = pictures(tmp_path, "p.jpg", "q.jpg"), kern(tmp_path, p={})
    ingest(workspace, [photos], Settings())
    with pytest.raises(InputError, match="no photos for the graphs"):
        ingest(workspace, [graphs], Settings())
    assert ingest(workspace, [graphs], Settings(), dataset="pictures")[0].graphs == 1
    ingest(workspace, [stories(tmp_path, ["p.jpg", "q.jpg"])], Settings())
    (result,) = ingest(workspace, [graphs], Settings())
    assert (result.dataset, result.stories["train"], result.graphs) == ("my-trip", 1, 1)
    assert result.rejected == {"missing_graph": 1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("photo_ids.txt", None, "Put photo_ids.txt beside"),
        ("VG-SGG-dicts.json", None, "Put the VG-SGG-dicts.json"),
        ("VG-SGG-dicts.json", "[]", "idx_to_label"),
        ("sgdet.json", '["p", 2]', "1 graphs, and .* 2 photos"),
        ("sgdet.pkl", None, "neither KERN"),
        ("sgdet.pkl", "].", "not KERN's list"),
    ],
)
def test_what_kern_s_output_lacks_is_named_and_nothing_is_written(workspace, tmp_path, name, text, message):
    sources, path = [pictures(tmp_path, "p.jpg"), kern(tmp_path, p={})], tmp_path / "kern" / name
    path.write_text(text) if text else path.unlink()
    with pytest.raises(InputError, match=message):
        ingest(workspace, sources, Settings())
    assert not commits(workspace)
