"""The Human Protein Atlas's locations, and the compartments that fine locations roll up to."""

import re

import pyarrow as pa

from ppidask.readers.arrow import any_of, explode, is_empty, join, matches, per_value, put
from ppidask.readers.files import LINE, File
from ppidask.readers.formats.format import Format, has_header, under_header

# The first match wins: "Cytoplasmic vesicle" is a vesicle, "Perinuclear region" cytoplasm.
_COMPARTMENTS = {
    "mitochondrion": "mitochondri|kinetoplast",
    "endoplasmic reticulum": "plasmic reticulum|microsome",
    "golgi": "golgi",
    "endosome": "endosom|prevacuolar",
    "lysosome": "lysosom|cytolytic",
    "peroxisome": "peroxisom|glyoxysom|glycosom",
    "vacuole": "vacuol",
    "plastid": "plastid|chloroplast",
    "thylakoid": "thylakoid",
    "virion": "virion",
    "lipid droplet": "lipid droplet",
    "vesicle": "vesicle|melanosome|acrosome|zymogen|phagosome|cytoplasmic granule",
    "secreted": "secreted|extracellular",
    "cell wall": "cell wall|spore wall|periplasm",
    "nucleus": r"\bnucle|chromosome|kinetochore",
    "plasma membrane": r"(cell|plasma|outer|inner|synaptic) membrane|cell surface|junction|"
    "focal adhesion|synapse|postsynap|presynap|membrane raft|cleavage furrow",
    "cytoplasm": "cytoplasm|cytosol|cytoskelet|microtubul|filament|centrosom|centriol|spindle|"
    "midbody|cytokinetic|aggresome|rods & rings|perinuclear|perikaryon|basal body|^bud|cortex",
    "cell projection": "projection|cilium|flagell|piece$|annulus",
    "membrane": "membrane",
}
_HPA = ("Gene", "Main location"), ("Gene", "Reliability", "Approved", "Supported")


def _compartment(location: str) -> str:
    """A pathogen's protein in its host's nucleus is not in a nucleus of its own."""
    if location.lower().startswith("host "):
        within = _compartment(location[5:])
        return f"host {within}" if within else "host"
    found = (name for name, rule in _COMPARTMENTS.items() if re.search(rule, location.lower()))
    return next(found, "")


def rolled_up(file: File, table: pa.Table) -> pa.Table:
    table = put(table, compartment=per_value(table["compartment"], _compartment))
    table = file.drop(table, is_empty(table["compartment"]), "locations in no known compartment")
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def hpa_locations(file: File, with_uncertain: bool = False) -> pa.Table:
    sheet = under_header(file, *_HPA)
    headers = ["Main location", "Additional location"]
    if sheet.find(headers[0]) is None:
        headers = ["Enhanced", "Validated", "Supported", "Approved"]
    columns = {"protein": sheet.need("Gene"), "symbol": sheet.find("Gene name")}
    rows = sheet.read(columns | {name: sheet.find(name) for name in ["Reliability", *headers]})
    if not with_uncertain:
        rows = file.drop(rows, matches(rows["Reliability"], "^uncertain$"), "uncertain")
    proteins = any_of(rows["protein"], rows["protein"], rows["symbol"])
    places = join(";", *(rows[name] for name in headers))
    table = pa.table({"protein": proteins, "compartment": places, LINE: rows[LINE]})
    return explode(table, "compartment", ";")


FORMATS = [
    Format(
        "hpa-location",
        lambda file: any(has_header(*names)(file) for names in _HPA),
        {"localization": lambda file: rolled_up(file, hpa_locations(file))},
    )
]
