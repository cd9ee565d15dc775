"""The job file: which inputs to read, and every setting."""

from ppidask.job.loading import load_job
from ppidask.job.schema import Job
from ppidask.job.source import Source

__all__ = ["Job", "Source", "load_job"]
