"""Time the features job against an eager timm loop, on photos that are enlarged to 3,000 px.

Usage: python benchmarks/features.py FOLDER_OF_JPEGS
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import timm
import torch
from figures import row, timed
from PIL import Image
from torchvision.transforms import v2

from storymine.conf.settings import Features, Settings
from storymine.rules.transactions import top_channels
from storymine.spark_jobs.features import features
from storymine.spark_jobs.runtime.session import start_spark
from storymine.vision.extractor import Extractor
from storymine.vision.photos import content_hash

_PHOTOS, _SIDE, _TOP_K = 192, 3000, 10
SETTINGS = Features()


def enlarged(source: Path, folder: Path) -> Path:
    photo = Image.open(source).convert("RGB")
    size = [round(side * _SIDE / max(photo.size)) for side in photo.size]
    photo.resize(size, Image.Resampling.BICUBIC).save(folder / source.name, quality=92)
    return folder / source.name


@torch.inference_mode()
def plain(network: torch.nn.Module, paths: list[Path]) -> np.ndarray:
    config, vectors = network.pretrained_cfg, []
    resize = v2.Resize((SETTINGS.size, SETTINGS.size), v2.InterpolationMode.BICUBIC)
    scale = v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(config["mean"], config["std"])
    transform = v2.Compose([resize, *scale])
    for start in range(0, len(paths), SETTINGS.batch_size):
        photos = (Image.open(path).convert("RGB") for path in paths[start : start + SETTINGS.batch_size])
        vectors.append(network(torch.stack(list(map(transform, photos)))))
    return torch.cat(vectors).numpy()


def main(paths: list[Path]) -> None:
    network = timm.create_model(SETTINGS.backbone, pretrained=True, num_classes=0).eval()
    plain(network, paths[: SETTINGS.batch_size])
    theirs, expected = timed(lambda: plain(network, paths))

    spark = start_spark(Settings())
    rows = [("own", path.name, str(path), content_hash(path.read_bytes())) for path in paths]
    photos = spark.createDataFrame(rows, ["dataset", "photo_id", "uri", "content_hash"])
    for reduced in (False, True):
        extractor = Extractor(
            backbone=SETTINGS.backbone, size=SETTINGS.size, reduced_decoding=reduced
        ).pinned()
        features(photos.sample(0.15, seed=0), extractor, SETTINGS.batch_size).toArrow()
        ours, found = timed(features(photos, extractor, SETTINGS.batch_size).toArrow)
        vectors = np.array(found.sort_by("photo_id")["vector"].to_pylist())
        pairs = zip(top_channels(vectors, _TOP_K), top_channels(expected, _TOP_K), strict=True)
        overlap = np.mean([len(set(one) & set(other)) / _TOP_K for one, other in pairs])
        stage = f"Features job, {len(paths)} large JPEGs{', reduced decoding' if reduced else ''}"
        row(stage, ours, "An eager timm loop", theirs, f"{overlap:.1%} of the top {_TOP_K} channels the same")
    spark.stop()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main([enlarged(path, Path(scratch)) for path in sorted(Path(sys.argv[1]).glob("*.jpg"))[:_PHOTOS]])
