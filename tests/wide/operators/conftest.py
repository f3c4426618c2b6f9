from tests.regression.drop_in.conftest import configure, packages, rocm  # noqa: F401
