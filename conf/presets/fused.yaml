# Graph embeddings, CNN features and weighted rules' concepts together, at the papers' size.
model: fused
concepts: {method: auto, scores: true}
