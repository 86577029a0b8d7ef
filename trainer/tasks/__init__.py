"""What is learned: each task gives the training loop a network, batches, a loss and validation."""
