import numpy as np
import pytest
from PIL import Image

from storymine.vision.narrowing import narrowed


@pytest.mark.parametrize("seed", range(40))
def test_narrowing_first_gives_pillows_own_pixels(seed):
    random = np.random.default_rng(seed)
    size = int(random.choice([32, 128, 224, random.integers(32, 300)]))
    shape = random.integers(1, 70), random.integers(4 * size, 9000), 3
    # Black and white make the cubic overshoot, which is clipped.
    pixels = random.choice([0, 255], shape) if seed % 2 else random.integers(256, size=shape)
    photo = Image.fromarray(pixels.astype(np.uint8).repeat(1 + seed % 3 * 20, 1)[:, : shape[1]])
    assert narrowed(photo, size).size == (size, photo.height)
    found, expected = (
        x.resize((size, size), Image.Resampling.BICUBIC) for x in (narrowed(photo, size), photo)
    )
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("size", [(100, 100), (130, 13_001)])
def test_a_small_or_very_tall_photo_is_left_to_pillow(size):
    photo = Image.new("RGB", size)
    assert narrowed(photo, 32) is photo
