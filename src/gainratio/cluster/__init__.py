"""Tables in partitions, on Dask: the tree of one machine, with no process holding all the cases.

1. `frames` (for the estimators) or `files` (for the commands) settles the schema from `summaries`.
2. `partitions` keeps the encoded cases on the workers, as `blocks`.
3. `tree` splits the large nodes a level at a time, from the sums that `counting` gathers.
4. `handoff` gives each node that fits a worker to the local engine, to grow and prune.
5. `pruning` settles the large nodes. `tasks` builds every graph.
"""
