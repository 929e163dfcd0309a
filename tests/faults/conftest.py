import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

pytest.register_assert_rewrite("tests.faults.harness")
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    """The process of `server.py`."""
    from tests.faults.server import settle

    scratch = str(tmp_path_factory.mktemp("scratch"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), settle, (scratch,)) as executor:
        yield executor


@pytest.fixture
def site(pool, tmp_path):
    from tests.faults.harness import Site

    return Site(pool, tmp_path)


@pytest.fixture(scope="module")
def subjects():
    """By case, so that a command's checks share its undisturbed runs."""
    return {}


@pytest.fixture
def subject(subjects, site, files):
    """Gives a case's `Subject`, made from the module's `files` unless it starts from others."""
    from tests.faults.harness import Subject

    def of(case, start=files):
        if case not in subjects:
            subjects[case] = Subject(site, case, start)
        return subjects[case]

    return of
