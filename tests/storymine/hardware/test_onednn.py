from copy import deepcopy
from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from storymine.hardware import onednn


def twins(plain):
    fast = deepcopy(plain)
    with patch.object(onednn, "_INTEL", False):
        onednn.use_onednn(fast)
    return fast, plain


def output_and_gradients(layer, inputs):
    output = layer(inputs)
    return output, torch.autograd.grad(output.sin().sum(), [inputs, *layer.parameters()])


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="not an x86 processor")
@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([(200, 300), (300, 200)]), st.booleans())
def test_a_large_linear_layer_gives_torchs_output_and_gradients(seed, widths, bias):
    torch.manual_seed(seed)
    inputs = torch.randn(3, 50 + seed % 7, widths[0]).transpose(0, 1).requires_grad_()
    fast, plain = (output_and_gradients(layer, inputs) for layer in twins(nn.Linear(*widths, bias)))
    assert "Product" in fast[0].grad_fn.next_functions[0][0].name()
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{}, {"stride": 2, "groups": 2, "bias": False}, {"padding": "same"}, {"padding_mode": "reflect"}],
)
@pytest.mark.parametrize("kernel", [1, 3])
def test_a_convolution_gives_torchs_output_and_gradients(kernel, options):
    torch.manual_seed(0)
    inputs = torch.randn(2, 4, 9, 7).to(memory_format=torch.channels_last).requires_grad_()
    layers = twins(nn.Conv2d(4, 6, kernel, **{"padding": kernel // 2} | options))
    torch.testing.assert_close(*(output_and_gradients(each, inputs) for each in layers), atol=1e-4, rtol=1e-4)


def test_a_subclass_keeps_its_own_forward():
    class Doubled(nn.Linear):
        def forward(self, inputs):
            return 2 * super().forward(inputs)

    fast, plain = twins(Doubled(2, 2))
    assert torch.equal(fast(torch.ones(2)), plain(torch.ones(2)))


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="not an x86 processor")
def test_torch_still_has_the_private_operator_with_the_arguments_that_we_give():
    schema = torch.ops.mkldnn._linear_pointwise.default._schema
    assert [argument.name for argument in schema.arguments] == ["X", "W", "B", "attr", "scalars", "algorithm"]
