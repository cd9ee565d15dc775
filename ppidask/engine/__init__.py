"""The only code that uses Dask: the cluster, blocks, the shuffle and the order of stages."""

# A new worker gets here as it unpacks its first task. Left to the tasks, pandas would be imported
# by two of the worker's threads at once, which its circular imports do not survive.
import pandas  # noqa: F401
