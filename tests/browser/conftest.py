import os

import pytest

import lab


@pytest.fixture(scope="module")
def browser():
    if not lab.chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on the PATH")
    with lab.browser() as browser:
        yield browser
