"""The `method` table of a job file."""

from ppidask.job.section import Section


class MethodSettings(Section):
    pass
