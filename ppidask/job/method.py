"""The `method` table of a job file: the parameters of the network methods."""

from pydantic import Field

from ppidask.job.section import Section


class MethodSettings(Section):
    cutoff: float | None = Field(None, description="with pairs: drop the rows that score worse")
    weighted: bool = Field(False, description="start from the edges' `score` column, not from 1")
    rounds: int = Field(2, ge=1, le=1000, description="iterative-cd: updates of the weights")
    shrinkage: float = Field(1, ge=0, description="collaborative: C, added to each degree")
    power: float = Field(1, ge=0, description="collaborative: d, the neighbourhood's exponent")
    restart: float = Field(0.15, ge=0.001, lt=1, description="pagerank-affinity: α")
    tolerance: float = Field(1e-6, gt=0, lt=1, description="pagerank-affinity and domain-em")
    edge_cutoff: float = Field(0, ge=0, description="transitive: the weight an edge must exceed")
    leave_one_out: bool = Field(True, description="rates: take the pair itself out of the prior")
    partial: bool = Field(False, description="rates: score proteins with one characteristic too")
    prior: tuple[str, ...] | str | None = Field(None, description="the organisms to pool")
    shuffle: bool = Field(False, description="rates: the control, with shuffled annotations")
    seed: int = Field(0, ge=0, lt=2**31, description="of the shuffle, and of sampled pairs")
    function_groups: int = Field(24, ge=0, description="rates: groups to derive from `evidence.go`")
    false_positive: float = Field(0.00025, gt=0, lt=1, description="domain-em: fp")
    false_negative: float = Field(0.8, gt=0, lt=1, description="domain-em: fn")
    max_rounds: int = Field(200, ge=0, description="domain-em")
