from contextlib import ExitStack

import pytest

from tests.support.settings import configured


@pytest.fixture
def configure():
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(configured(**variables))
