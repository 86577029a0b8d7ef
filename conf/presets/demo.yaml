# Minutes on two cores. Small enough for the built-in sample, or any few hundred photos.
features: {backbone: resnet18.a1_in1k, size: 128}
text: {min_count: 2}
network: {hidden: 128, embedding: 64, output: 128, output_dropout: 0.2}
training: {epochs: 12, batch_size: 16, learning_rate: 0.004, decay: 0.9, select_by: cider}
graphs: {size: 128, threshold: 0.5, region_backbone: resnet18.a1_in1k, region_size: 128}
pretraining: {epochs: 4, batch_size: 32, learning_rate: 0.002, widths: [128], lstm_widths: [64], layers: [1]}
