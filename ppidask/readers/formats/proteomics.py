"""The protein tables of MaxQuant, DIA-NN, FragPipe and Spectronaut."""

from ppidask.readers.formats.layout import Layout, Rows, declared
from ppidask.readers.formats.profiles import pivoted

_DECOYS = r"^(REV_|CON_|contam_|Cont_|cRAP-)"
_GROUP = "Majority protein IDs|Protein IDs"
_MAXQUANT = Layout(
    ["Majority protein IDs|Only identified by site|Potential contaminant|Reverse", _GROUP],
    {"protein": (_GROUP, _GROUP, "Gene names")},
    [
        Rows("Reverse|Decoy", r"\+", "decoys"),
        Rows("Potential contaminant|Contaminant", r"\+", "contaminants"),
        Rows("Only identified by site", r"\+", "identified only by site"),
        Rows(_GROUP, _DECOYS, "decoys or contaminants"),
    ],
    samples=[
        r"LFQ[ .]intensity[ .](.+)",
        r"Reporter[ .]intensity[ .]corrected[ .](\d+[ .].+)",
        r"Reporter[ .]intensity[ .]corrected[ .](\d+)",
        r"Ratio[ .]H[/.]L[ .]normalized[ .](.+)",
        r"Intensity[ .](.+)",
        r"iBAQ[ .](?!peptides)(.+)",
    ],
)
_FRAGPIPE = Layout(
    ["Protein Probability|Combined Total Peptides|Indistinguishable Proteins", "Protein ID"],
    {"protein": ("Protein ID", "Protein ID", "Gene")},
    [Rows("Protein", _DECOYS, "decoys or contaminants")],
    samples=[
        r"(.+) Max ?LFQ Intensity",
        r"(.+)(?<!Unique)(?<!Total)(?<!Razor) Intensity",
        r"(?!Combined )(.+)(?<!Unique)(?<!Total)(?<!Razor) Spectral Count",
    ],
)
_DIANN_IDS = {"protein": ("Protein.Group", "Protein.Group", "Genes")}
_DIANN_DECOYS = [Rows("Protein.Group", _DECOYS, "decoys or contaminants")]
_DIANN_NOTES = (
    "Protein.(?:Group|Ids|Names)|Genes|First.Protein.Description|N.(?:.*Sequences|Peptides)|"
    "Proteotypic|(?:Stripped|Modified).Sequence|Precursor.(?:Charge|Id)"
)
_DIANN_MATRIX = Layout(
    ["Protein.Group", "Protein.Names|Protein.Ids|First.Protein.Description|N.Sequences"],
    _DIANN_IDS,
    _DIANN_DECOYS,
    samples=[rf"(?!(?:{_DIANN_NOTES})$)(.+)"],
)
_DIANN_REPORT = Layout(
    ["Protein.Group", "Run", "PG.MaxLFQ|PG.Quantity"],
    {**_DIANN_IDS, "sample": "Run", "value": "PG.MaxLFQ|PG.Quantity"},
    [*_DIANN_DECOYS, Rows("Decoy", "^1$", "decoys")],
    then=pivoted,
)
_PG = "PG.ProteinGroups|PG.ProteinAccessions|PG.UniProtIds"
_PG_IDS = {"protein": (_PG, _PG, "PG.Genes")}
_SPECTRONAUT_PIVOT = Layout([_PG], _PG_IDS, samples=[r"(?:\[\d+\] )?(.+)\.PG\.Quantity"])
_SPECTRONAUT = Layout(
    [_PG, "R.FileName|R.Label"],
    {**_PG_IDS, "sample": "R.FileName|R.Label", "value": "PG.Quantity"},
    [Rows("EG.IsDecoy", "^true$", "decoys")],
    then=pivoted,
)

FORMATS = [
    declared("maxquant", expression=_MAXQUANT),
    declared("fragpipe", expression=_FRAGPIPE),
    declared("diann-report", expression=_DIANN_REPORT),
    declared("diann", expression=_DIANN_MATRIX),
    declared("spectronaut", expression=_SPECTRONAUT),
    declared("spectronaut-pivot", expression=_SPECTRONAUT_PIVOT),
]
