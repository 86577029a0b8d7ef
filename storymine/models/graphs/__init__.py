"""Scene-graph encoders, and the label decoder that pretrains them (SGEmb)."""
