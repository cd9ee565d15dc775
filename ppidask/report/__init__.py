"""The offline HTML pages of `run`, `evaluate` and `filter`, and the parts that they share."""
