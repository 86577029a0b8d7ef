"""A workspace's rules: choosing a rule set, importing one, showing examples and sweeping thresholds."""
