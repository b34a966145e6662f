from pathlib import Path

import pytest


@pytest.fixture(params=["python", "compiled", "vectorised"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other programs' reference values, which is no part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("There is no shared/data beside the repository.")
    return folder
