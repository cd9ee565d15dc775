"""Disorder: flexible regions mediate many transient interactions."""

import numpy as np

from ppidask.arrays import Floats
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.classes import OwnValues
from ppidask.inputs import Inputs


def fit_summed_percent(disorder: Floats) -> Feature:
    # Rounded so that 0.3 and 0.7 make exactly 100, which is a bin's edge.
    percent = np.round(100 * disorder.astype(np.float64), 4).astype(np.float32)
    return OwnValues(percent, "add", "percent-disordered")


def signals(inputs: Inputs) -> list[Signal]:
    assert inputs.disorder is not None
    return [
        Signal("lower", OwnValues(inputs.disorder, "minimum", "share-disordered")),
        Signal("higher", OwnValues(inputs.disorder, "maximum", "share-disordered")),
    ]
