# Seen words for a pretrained language model, with no training. `storymine tell` has it without any `run`.
name: starter
model: seen
features: {backbone: google/siglip2-base-patch16-224, size: 224, reduced_decoding: true}
evaluation: {albums: 12}  # a story takes about 25 seconds on two cores
