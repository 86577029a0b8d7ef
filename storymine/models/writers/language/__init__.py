"""A writer that prompts an instruction-tuned language model, and checks each sentence against its photo."""
