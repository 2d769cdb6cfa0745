import dask
import pytest
from distributed import Client

from gainratio.cluster.connection import local_cluster


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes."""
    with local_cluster(n_workers=2, threads_per_worker=1) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def in_this_process():
    """The same graphs with no cluster, which is far quicker where only the result matters."""
    with dask.config.set(scheduler="sync"):
        yield
