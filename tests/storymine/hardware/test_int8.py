from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from torch import nn

from storymine.hardware.int8 import Int8Linear, has_int8, use_int8

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="not an x86 processor with AVX2")


def quantised(layer):
    return Int8Linear(layer.weight, layer.bias, torch.empty(layer.weight.numel(), dtype=torch.int8))


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_it_follows_the_float_layer_even_beside_a_huge_channel(seed, bias, seven_bits):
    torch.manual_seed(seed)
    plain, rows = nn.Linear(256, 100, bias).requires_grad_(False), torch.randn(2, 7, 256)
    rows[..., seed % 256] *= 100
    has_vnni = torch.cpu._is_vnni_supported() and not seven_bits
    with patch("torch.cpu._is_vnni_supported", lambda: has_vnni):
        fast = quantised(plain)
    assert ((fast(rows) - plain(rows)).norm(dim=-1) / plain(rows).norm(dim=-1)).max() < 0.03


def test_a_row_does_not_depend_on_the_rest_of_its_batch():
    torch.manual_seed(0)
    layer, rows = quantised(nn.Linear(64, 32)), torch.randn(3, 64) * torch.tensor([[1], [1000], [0]])
    torch.testing.assert_close(layer(rows), torch.cat([layer(row[None]) for row in rows]))


def test_a_layer_whose_width_does_not_suit_stays_plain_and_takes_float32(tmp_path):
    torch.manual_seed(0)
    network, rows = nn.Sequential(nn.Linear(64, 10), nn.Linear(10, 5)).bfloat16(), torch.randn(4, 64)
    expected = network(rows.bfloat16()).float()
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    use_int8(network, tmp_path)
    assert [type(layer) for layer in network] == [Int8Linear, nn.Linear]
    torch.testing.assert_close(network(rows), expected, atol=0.02, rtol=0)
