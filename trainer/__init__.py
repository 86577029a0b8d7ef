"""Training under the `deepspeed` launcher."""
