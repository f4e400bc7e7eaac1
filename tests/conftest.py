import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def temporary_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(home))
        yield home


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds logs/, token-truth/ and labels/."""
    folder = os.environ.get("CTXINSPECT_CORPUS")
    if not folder:
        pytest.skip("CTXINSPECT_CORPUS is not set")
    return Path(folder)
