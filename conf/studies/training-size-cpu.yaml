# The cpu preset's four epochs are too few steps for a small share, so each epoch repeats it about 1 / √share times.
title: "Training size without a GPU: rules from all the data, a storyteller from a part"
config: cpu
metric: cider
variants:
  baseline: {model: baseline}
  concepts: {model: vscmr, concepts.method: rules, concepts.scores: false}
sizes:
  - {share: 0.01, set: {training.repeats: 10}}
  - {share: 0.05, set: {training.repeats: 4}}
  - {share: 0.2, set: {training.repeats: 2}}
  - {share: 1, seeds: 1}
departures:
  - This is a small form of VSCMR's Figure 7, with a smaller network and leak-free concepts.
  - A share is of whole albums, drawn anew for each seed. The vocabulary comes from that share alone.
