# A useful model from tens of thousands of sentences, without a GPU.
text: {min_count: 5}
network: {hidden: 256, embedding: 256, output: 256, photo_dropout: 0.3, output_dropout: 0.3}
training: {epochs: 6, learning_rate: 0.0015, betas: [0.9, 0.999], decay: 0.7, sampling_max: 0, select_by: cider}
graphs: {size: 320}
pretraining: {epochs: 6, widths: [256], lstm_widths: [128], layers: [1, 2], decay: 0.8}
