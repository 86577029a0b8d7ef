"""What pip does not install: Java, Delta's jars, spaCy's model and pretrained networks."""
