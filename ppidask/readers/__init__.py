"""Files as people download and save them, to tidy tables, to arrays over one proteome.

In order: `files` opens an input, `formats` or `tables` parses it, `tidy` checks the table, `ids`
matches it to the `proteome`, and `arrays`, `expression` or `ontology` turns it into arrays.
"""

from ppidask.readers.frames import read_pair_list

__all__ = ["read_pair_list"]
