"""The `filter` table of a job file."""

from ppidask.job.section import Section


class FilterSettings(Section):
    pass
