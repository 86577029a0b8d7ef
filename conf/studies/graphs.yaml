title: "Whether graph embeddings beat the region features that they are made from"
config: cpu
metric: cider
variants:
  regions: {model: regions}
  embeddings: {model: sgemb}
  without edges: {model: sgemb, pretraining.edges: false}
  without the residual: {model: sgemb, pretraining.residual: false}
