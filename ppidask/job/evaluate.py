"""The `evaluate` table of a job file."""

from ppidask.job.section import Section


class EvaluateSettings(Section):
    pass
