"""Tokens a second of the starter's writer, against llama.cpp and transformers' `generate` in float32.

Usage: python benchmarks/writer.py [--llama-bench PROGRAM]

llama.cpp gets random 8-bit weights of the same shapes, which needs the `gguf` package.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from figures import row, timed
from transformers import AutoModelForCausalLM

from storymine.conf.settings import Language
from storymine.models.writers.language.attention import branch_mask, causal_mask
from storymine.models.writers.language.local_model import LocalModel

PROMPT, TOKENS, SETTINGS = 32, 32, Language()


@torch.inference_mode()
def ours(model: LocalModel, candidates: int) -> float:
    """Seconds for each token, when so many continuations of one prompt are written at once."""
    model._cache.length = 0
    logits = model._step(list(range(PROMPT)), torch.arange(PROMPT), causal_mask(0, PROMPT), candidates)

    def decode(logits: torch.Tensor) -> None:
        for step in range(TOKENS):
            positions, mask = (
                torch.full((candidates,), PROMPT + step),
                branch_mask(PROMPT, candidates, step + 1),
            )
            logits = model._step(logits.argmax(-1).tolist(), positions, mask, candidates)

    return timed(lambda: decode(logits))[0] / TOKENS / candidates


def transformers_float32(folder: Path) -> float:
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    network.generate(torch.tensor([[1]]), max_new_tokens=1)
    lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
    return timed(lambda: network.generate(torch.tensor([[1]]), do_sample=False, **lengths))[0] / TOKENS


def write_gguf(config: Any, path: Path) -> None:
    import gguf

    file, random, kind = (
        gguf.GGUFWriter(path, "llama"),
        np.random.default_rng(0),
        gguf.GGMLQuantizationType.Q8_0,
    )
    width, inner, heads = config.hidden_size, config.intermediate_size, config.num_attention_heads
    narrow = width // heads * config.num_key_value_heads
    file.add_context_length(2048)
    file.add_embedding_length(width)
    file.add_feed_forward_length(inner)
    file.add_block_count(config.num_hidden_layers)
    file.add_head_count(heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_layer_norm_rms_eps(config.rms_norm_eps)
    file.add_vocab_size(config.vocab_size)
    file.add_tokenizer_model("none")
    layer = {"attn_q": (width, width), "attn_k": (narrow, width), "attn_v": (narrow, width)}
    layer |= {"attn_output": (width, width), "ffn_gate": (inner, width), "ffn_up": (inner, width)}
    layer |= {"ffn_down": (width, inner), "attn_norm": (width,), "ffn_norm": (width,)}
    shapes = {
        f"blk.{n}.{name}": shape for n in range(config.num_hidden_layers) for name, shape in layer.items()
    }
    for name, shape in (shapes | {"token_embd": (config.vocab_size, width), "output_norm": (width,)}).items():
        if len(shape) == 1:
            file.add_tensor(f"{name}.weight", np.ones(shape, np.float32))
        else:
            weights = gguf.quantize(random.normal(0, 0.02, (1, shape[1])).astype(np.float32), kind)
            file.add_tensor(f"{name}.weight", weights.repeat(shape[0], 0), raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def llama_cpp(program: str, config: Any) -> float:
    with TemporaryDirectory() as folder:
        write_gguf(config, path := Path(folder, "random.gguf"))
        options = f"-p 0 -n {TOKENS} -r 2 -t {torch.get_num_threads()} -o json".split()
        done = subprocess.run([program, "-m", path, *options], stdout=subprocess.PIPE, check=True)
    return 1 / json.loads(done.stdout)[0]["avg_ts"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--llama-bench", metavar="PROGRAM")
    program = parser.parse_args().llama_bench
    model = LocalModel((SETTINGS.model, None))
    alone, together = (min(ours(model, count) for _ in range(2)) for count in (1, SETTINGS.candidates))
    note = f"{1 / alone:.1f} a second, and {1 / together:.1f} for {SETTINGS.candidates} candidates at once"
    if program:
        row(
            "A token of the writer", alone, "llama.cpp, Q8_0", llama_cpp(program, model._network.config), note
        )
    row(
        "A token of the writer",
        alone,
        "transformers, float32",
        transformers_float32(model._chat.folder),
        note,
    )
