"""The only code that uses Dask: the cluster, blocks, the shuffle and the order of stages."""
