"""Files as people download and save them, to tidy tables, to arrays over one proteome."""

from ppidask.readers.frames import read_pair_list, read_table
from ppidask.readers.loading import load_inputs

__all__ = ["load_inputs", "read_pair_list", "read_table"]
