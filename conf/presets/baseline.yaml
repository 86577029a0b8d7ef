# VSCMR's baseline: the same network without concepts.
extends: vscmr
model: baseline
