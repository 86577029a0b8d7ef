# A useful model from tens of thousands of sentences, without a GPU.
concepts: {method: auto, scores: true}
text: {min_count: 5}
network: {hidden: 256, embedding: 128, output: 256, photo_dropout: 0.3, output_dropout: 0.3}
training: {epochs: 4, batch_size: 128, learning_rate: 0.002, betas: [0.9, 0.999], decay: 0.6, sampling_max: 0, select_by: cider}
graphs: {size: 320}
pretraining: {epochs: 6, widths: [256], lstm_widths: [128], layers: [1, 2], decay: 0.8}
