"""Cross-modal rules: counting them, and inferring concepts from them."""
