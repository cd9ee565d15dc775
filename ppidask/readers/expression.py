"""Turn a matched table of samples into a profile."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ppidask.arrays import Floats, Ids
from ppidask.download import file_name
from ppidask.inputs import Profile
from ppidask.proteome import Proteome
from ppidask.readers.files import LINE, MAX_PROFILE_VALUES
from ppidask.readers.ids import MatchedInput

_SUFFIXES = re.compile(r"(\.(tsv|csv|txt|tab|gct|pcl|soft|xlsx|parquet|gz|bz2|zst|zip))+$", re.I)


def profiles(files: Sequence[MatchedInput], proteome: Proteome) -> tuple[Profile, ...]:
    """A profile for each file, named after it unless its source has a `name`."""
    found: dict[str, Profile] = {}
    for matched in files:
        source = matched.parsed.file.source
        name = stem = source.name or _SUFFIXES.sub("", file_name(source.path or "")) or "profile"
        copy = 1
        while name in found:
            copy += 1
            name = f"{stem}_{copy}"
        found[name] = Profile(name, _values(matched, proteome))
    return tuple(found.values())


def _values(matched: MatchedInput, proteome: Proteome) -> Floats:
    file, table = matched.parsed.file, matched.parsed.table
    samples = table.drop_columns(["protein", LINE]).columns
    if len(samples) * len(proteome) > MAX_PROFILE_VALUES:
        raise file.error(
            f"{len(proteome):,} proteins × {len(samples):,} samples is over the limit of "
            f"{MAX_PROFILE_VALUES:,} values. Average similar samples."
        )
    unmapped = matched.parsed.format == "geo-matrix" and file.source.platform is None
    if unmapped and pc.all(pc.utf8_is_digit(table["protein"])).as_py():
        raise file.error(
            "its ids are probe numbers, which only look like Entrez ids. Add the platform's "
            'annotation: {path = "...", platform = "GPLnnn.annot.gz"}.'
        )
    used, (proteins,) = matched.match(proteome, "protein")
    by_sample = np.empty((len(samples), len(table)), np.float32)
    for row, sample in zip(by_sample, samples, strict=True):
        row[:] = sample.to_numpy()
    by_sample[np.isinf(by_sample)] = np.nan
    # GENCODE's copy of a gene on the Y chromosome holds zeros, which would halve the average.
    copies = pc.match_substring(table["protein"], "_PAR_Y").to_numpy()[used]
    copies &= np.isin(proteins, proteins[~copies])
    matched.leave_out(copies, "_PAR_Y copies")
    rows, proteins = by_sample.T[np.flatnonzero(used)[~copies]], proteins[~copies]

    negative = bool((rows < 0).any())
    is_raw = not negative and np.count_nonzero(rows > 100) > rows.size / 1000
    if file.source.log and negative:
        raise file.error("`log` is true, but it has negative values. Remove `log`.")
    if file.source.log or (file.source.log is None and is_raw):
        rows = np.log2(rows + 1, dtype=np.float64).astype(np.float32)  # see `arrays.power`
        file.notes.append("raw values put on a log scale, log2(x + 1); `log = false` keeps them")

    values = np.full((len(proteome), len(samples)), np.nan, np.float32)
    values[proteins] = rows
    repeated = np.bincount(proteins)[proteins] > 1
    if repeated.any():
        merged, means = _means(proteins[repeated], rows[repeated])
        values[merged] = means
        file.notes.append(f"averaged the rows of {len(merged):,} proteins that have several")
    return values


def _means(proteins: Ids, rows: Floats) -> tuple[Ids, Floats]:
    """Each protein's mean without its gaps, summed in an order that the file's does not change."""
    rows = np.ascontiguousarray(rows)
    order = np.argsort(rows.view(f"V{rows.strides[0]}").ravel(), kind="stable")
    order = order[np.argsort(proteins[order], kind="stable")]
    merged, starts = np.unique(proteins[order], return_index=True)
    sums = np.add.reduceat(np.nan_to_num(rows[order]), starts, dtype=np.float64)
    counts = np.add.reduceat(~np.isnan(rows[order]), starts, dtype=np.int32)
    return merged, np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)
