"""What ppidask refuses to read. Each limit is far above any real proteome's needs."""

MAX_PROTEINS = 1_000_000
MAX_SAMPLES = 100_000
MAX_PROFILE_VALUES = 2_000_000_000
MAX_DERIVED_PAIRS = 100_000_000
"""Pairs that one file's complexes or ortholog groups expand to."""
MAX_UNPACKED_BYTES = 64 << 30
MAX_WORKBOOK_BYTES = 2 << 30
MAX_LINE_BYTES = 16 << 20
MAX_PACKING_RATIO = 200
"""Real tables shrink 3 to 30 times. The ratio is checked only past `RATIO_CHECKED_FROM_BYTES`."""
RATIO_CHECKED_FROM_BYTES = 64 << 20
