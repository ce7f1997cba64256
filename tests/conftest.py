import pytest


def pytest_collection_modifyitems(items):
    """A long test that came last would leave the other processes idle."""
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.fixture
def few_restarts(monkeypatch):
    """For what must hold of any run: three take the same steps as sixteen, in less time."""
    monkeypatch.setattr("jointseg.sampler.pilots._MOST_RESTARTS", 3)
