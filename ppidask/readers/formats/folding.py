"""The folders in which structure predictors leave their confidence scores."""

import json
import re
from pathlib import Path

import pyarrow as pa

from ppidask.readers.files import File

_RANKING = "ranking_debug.json"
_BEST_MODEL = re.compile(
    r"(?!ranked_\d+_|.*seed-\d+_sample-)(.+)_summary_confidences\.json"  # AlphaFold 3
    r"|(?:fold_)?(.+)_summary_confidences_0\.json"  # AlphaFold Server
    r"|(.+)_scores_rank_001_.*\.json"  # ColabFold
    r"|confidence_(.+)_model_0\.json"  # Boltz
)


def _job(path: Path) -> str | None:
    """The job whose top-ranked model this file scores, if it is such a file."""
    if path.name == _RANKING:  # AlphaPulldown
        return path.parent.name
    found = _BEST_MODEL.fullmatch(path.name)
    return found[found.lastindex or 0] if found else None


def _iptm(file: File, path: Path) -> float:
    try:
        scores = json.loads(path.read_bytes())
        return float(
            scores["iptm"][scores["order"][0]] if path.name == _RANKING else scores["iptm"]
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        raise file.error(
            f"{path.relative_to(file.path)} gives no ipTM. It may be cut off, or be of one chain. "
            "Fold that pair again, or move the file away."
        ) from None


def iptm_by_job(file: File) -> pa.Table:
    """The ipTM of each job under a folder. Both ids are the job's name, yet to be split."""
    paths = sorted(file.path.rglob("[!.]*.json"))
    found = [(job, _iptm(file, path)) for path in paths if (job := _job(path))]
    if not found:
        raise file.error(
            "it holds no scores of AlphaFold 3, AlphaFold Server, ColabFold, Boltz or "
            "AlphaPulldown. Give the folder of their results, and unpack any zip files in it."
        )
    # ColabFold's zip files are named after their job, and the server's after theirs or a date.
    folders = {job for job, _ in found} | {path.name for path in file.path.rglob("*/")}
    zips = (path for path in sorted(file.path.rglob("[!.]*.zip")))
    if packed := [path.name for path in zips if path.stem.removesuffix(".result") not in folders]:
        file.warn(f"{len(packed):,} zip file(s), such as {packed[0]}, are not read; unpack them")
    jobs, scores = zip(*found, strict=True)
    return pa.table({"protein_a": jobs, "protein_b": jobs, "score": scores})
