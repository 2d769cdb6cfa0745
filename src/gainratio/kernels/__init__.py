"""The inner loops: plain functions that run interpreted or compiled by Numba."""
