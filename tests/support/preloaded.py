"""What the process that forks the servers imports, once."""

import gc

import alianhub.cli.main
import alianhub.migrating  # noqa: F401
import tests.support.forking  # noqa: F401
from alianhub.factory import register_everything

register_everything()
gc.freeze()
