"""One kind of evidence per file: arrays in, features out."""
