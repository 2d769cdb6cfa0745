import pytest

from gainratio._runtime.jit import forced


@pytest.fixture(params=["interpreted", "compiled"])
def each_kernel_form(request):
    """Runs a test on the interpreted kernels, and again on the compiled ones."""
    with forced(request.param):
        yield
