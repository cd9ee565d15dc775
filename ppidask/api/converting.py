"""`convert`: show the tidy table that ppidask reads from a file."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ppidask.job import Source
from ppidask.job.loading import with_settings
from ppidask.readers import read_table


def convert(
    file: Any, kind: str, *, settings: Mapping[str, Any] | Sequence[str] = ()
) -> pd.DataFrame:
    """Read a path, URL or data frame as one tidy kind, such as "interactions" or "domains".

    `settings` are the options that a path takes in a job, such as `min_score` or `taxon`. Ids stay
    as the file writes them, since there is no proteome to match them to.
    """
    return read_table(Source.of(with_settings(Source.of(file), settings)), kind)
