# Hong et al., 2020, with DETR for KERN. Its Table 1 implies embeddings as wide as VGG-16's features.
model: sgemb
features: {backbone: resnet152.tv_in1k}  # only for the ablation with global features
network: {shortcut: false}
graphs: {size: 800, region_backbone: vgg16.tv_in1k, region_size: 592, region_head: true}
pretraining: {residual: false, widths: [4096], lstm_widths: [256, 512], layers: [1, 2, 3, 4, 5, 6]}
