import numpy  # noqa: F401  (loads the BLAS to be limited)
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """As the command line and the API do, for tests that call beneath them."""
    with threadpool_limits(1, "blas"):
        yield


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="Rewrite tests/golden/*.json.")
