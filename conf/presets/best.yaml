# The starter, plus what it learns from your stories: rules, and LoRA adapters where the machine can afford them.
extends: starter
name: best
seen: {rules: true}
rules: {min_count: 5}
language: {lora: auto}
training: {epochs: 2, batch_size: 8, learning_rate: 0.0005, betas: [0.9, 0.999], clip: 1, decay: 0.5, select_by: loss}
