from storymine.pipeline.pretraining import GraphPhoto, divide, photo_splits


def ids(divided):
    return {split: [photo.photo_id for photo in photos] for split, photos in divided.items()}


def test_a_photo_takes_the_strictest_split_of_its_albums():
    stories = [
        {"album_id": "a", "split": "train", "photo_ids": ["1", "both"]},
        {"album_id": "b", "split": "test", "photo_ids": ["both"]},
        {"album_id": "c", "split": "val", "photo_ids": ["2"]},
    ]
    listed = {"unused of a": "a", "unused of b": "b", "of a rejected story": "d"}
    assert photo_splits(
        stories, [{"photo_id": photo, "album_id": album} for photo, album in listed.items()]
    ) == {
        "1": "train",
        "2": "val",
        "both": "test",
        "unused of a": "train",
        "unused of b": "test",
        "of a rejected story": "test",
    }


def test_copies_of_held_out_photos_in_a_folder_are_not_learned_from():
    splits = {"stories": {"1": "train", "2": "val", "3": "test", "4": "test"}}
    in_stories = [GraphPhoto("stories", name, f"bytes of {name}") for name in "123"]
    folder = {
        "renamed-1": "bytes of 1",
        "renamed-2": "bytes of 2",
        "renamed-3": "bytes of 3",
        "x/4": "new",
        "x/5": "own",
    }
    photos = [*in_stories, *(GraphPhoto("unlabelled", *pair) for pair in folder.items())]
    assert ids(divide(photos, splits, 0.1)) == {"train": ["1", "x/5"], "val": ["2"]}


def test_photos_without_any_stories_give_a_share_to_validation():
    divided = divide([GraphPhoto("folder", str(n), f"{n:02}") for n in range(20)], {}, 0.1)
    assert (len(divided["train"]), len(divided["val"])) == (18, 2)
    assert not set(divided["train"]) & set(divided["val"])
