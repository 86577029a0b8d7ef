"""Training tasks: each gives the training loop a network, batches, a loss and validation."""
