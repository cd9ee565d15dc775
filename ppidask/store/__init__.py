"""The run's format: writing, committing and reading."""
