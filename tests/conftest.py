from tests.support import *  # noqa: F403 - the fixtures are shared with gateway/tests
