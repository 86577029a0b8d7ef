# The settings that scored best on validation data, within minutes on two cores. See docs/models.md.
extends: cpu
concepts: {method: weighted, scores: true}
bridge: {objects: true}
network: {history: true}
training: {epochs: 6, batch_size: 32, decay: 0.7, select_by: loss}
decoding: {beam: 5, no_repeat: 3, grounding: 1, guessing: 1, cliches: 4, variety: 0.5, min_tokens: 7}
