"""The portal's settings, away from any real data folder."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith("GPU_PORTAL_") and "_TEST_" not in name]:
    del os.environ[_name]
os.environ["GPU_PORTAL_HOME"] = tempfile.mkdtemp(prefix="gpu-portal-test-")
os.environ["GPU_PORTAL_TIME_ZONE"] = "UTC"
atexit.register(shutil.rmtree, os.environ["GPU_PORTAL_HOME"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
