"""What tests share: simulated jobs, servers and oracles."""

from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
