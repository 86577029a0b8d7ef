import json
from collections import Counter

import pytest

from storymine.errors import InputError
from storymine.readers.relations import read_relations

MAN = {"category": 0, "bbox": [10, 50, 20, 100]}
HORSE = {"category": 1, "bbox": [25, 100, 0, 200]}


def write(folder, **files):
    for name, value in ({"objects": ["man", "horse"], "predicates": ["on", "ride"]} | files).items():
        (folder / f"{name}.json").write_text(json.dumps(value), encoding="utf-8-sig")
    return folder


def relation(subject, predicate, target):
    return {"subject": subject, "predicate": predicate, "object": target}


def triples(photo):
    return [(each["subject"], each["label"], each["object"]) for each in photo.relations]


def test_vrd_objects_are_merged_and_measured_against_their_extent(tmp_path):
    write(tmp_path, annotations={"a.b.jpg": [relation(MAN, 0, HORSE), relation(MAN, 1, HORSE)]})
    (photo,) = read_relations(tmp_path).photos
    assert (photo.photo_id, photo.aspect) == ("a.b", 2)
    assert [each["box"] for each in photo.objects] == [[0.1, 0.1, 0.5, 0.5], [0, 0.25, 1, 1]]
    assert triples(photo) == [(0, "on", 1), (0, "ride", 1)]


def test_listed_photo_sizes_take_the_place_of_the_extent(tmp_path):
    write(tmp_path, annotations={"a.jpg": [relation(MAN, 0, HORSE)]})
    (tmp_path / "Photo_Sizes.CSV").write_bytes(b"\xef\xbb\xbfFile,Width,Height\r\nA.JPG,100,200\r\n\r\n")
    (photo,) = read_relations(tmp_path).photos
    assert photo.aspect == 0.5
    assert [each["box"] for each in photo.objects] == [[0.2, 0.05, 1, 0.25], [0, 0.125, 1, 0.5]]
    (tmp_path / "Photo_Sizes.CSV").write_text("file,width,height\na.jpg,0,5")
    with pytest.raises(InputError, match="line 2"):
        read_relations(tmp_path)


def test_visual_genome_gives_a_relation_for_each_predicate_and_counts_what_it_leaves_out(tmp_path):
    boxes = [(0, [9, 0, 1, 5]), (0, [0, 0, 5, 5]), (1, [0, 5, 20, 10]), (-1, [0, 0, 99, 99])]
    graph = {
        "objs": [{"cls": label, "bbox": box} for label, box in boxes],
        "rels": [
            {"sub": subject, "obj": 2, "pred": pred} for subject, pred in [(1, [1, 0, 2]), (0, [0]), (7, [0])]
        ],
    }
    empty = {"objs": [], "rels": []}
    write(tmp_path, graphs=[["VG/7.jpg", graph], [None, None], ["8.jpg", empty], ["7.jpg", graph]])
    annotations = read_relations(tmp_path)
    (photo,) = annotations.photos
    assert (photo.photo_id, triples(photo)) == ("7", [(0, "ride", 1), (0, "on", 1)])
    assert [each["box"] for each in photo.objects] == [[0, 0, 0.25, 0.5], [0, 0.5, 1, 1]]
    assert Counter(reject.reason for reject in annotations.rejects) == {
        "empty_box": 1,
        "unknown_label": 2,
        "relation_lost_object": 2,
        "null_entry": 1,
        "no_objects": 1,
        "repeated_photo_id": 1,
    }


def test_a_file_s_name_is_its_split_only_among_several(tmp_path):
    marked = [relation(MAN, 0, HORSE)]
    write(tmp_path, annotations_test={"a.jpg": marked}, Annotations_Train={"b.jpg": marked})
    assert {each.photo_id: each.split for each in read_relations(tmp_path).photos} == {
        "a": "test",
        "b": "train",
    }
    assert [each.split for each in read_relations(tmp_path / "annotations_test.json").photos] == [""]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no annotation file"),
        ({"annotations": {}}, "annotates no photo"),
        ({"annotations": 3}, "neither VRD"),
        ({"annotations": {"a.jpg": [{"subject": MAN}]}}, "photo 'a.jpg', at 0.object: field required"),
        ({"annotations": [{"image_id": 1}]}, "entry 1"),
        ({"annotations": {}, "objects": [1]}, "objects.json, at 0"),
    ],
)
def test_a_wrong_layout_is_explained(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_relations(write(tmp_path, **files))


def test_all_of_vrd_s_published_relations_are_read(data):
    photos = read_relations(data / "vrd").photos
    assert Counter(each.split for each in photos for _ in each.relations) == {"train": 30_355, "test": 7_638}


def test_every_visual_genome_entry_is_kept_or_counted(data):
    annotations = read_relations(data / "visual-genome")
    reasons = Counter(reject.reason for reject in annotations.rejects)
    assert len(annotations.photos) + reasons.pop("no_objects") == 4_885
    assert reasons == {"null_entry": 115}
