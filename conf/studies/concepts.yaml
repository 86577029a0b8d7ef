title: "Whether concepts help a decoder: mined or weighted rules, without and with their scores"
config: cpu
metric: cider
variants:
  baseline: {model: baseline}
  mined: {model: vscmr, concepts.method: rules, concepts.scores: false}
  mined, scores: {model: vscmr, concepts.method: rules, concepts.scores: true}
  weighted, no scores: {model: vscmr, concepts.method: weighted, concepts.scores: false}
  weighted: {model: vscmr, concepts.method: weighted, concepts.scores: true}
