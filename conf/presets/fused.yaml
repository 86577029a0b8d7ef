# Graph embeddings, CNN features and leak-free concepts together, at the papers' size.
model: fused
