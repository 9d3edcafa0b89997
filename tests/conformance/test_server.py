import re
from pathlib import Path

import pytest

MODERN, LATE, EARLY = "2026-07-28", "2025-11-25", "2025-06-18"
SCENARIOS = {
    "tools-list": (MODERN, LATE, EARLY),
    "resources-list": (MODERN, LATE, EARLY),
    "server-initialize": (LATE, EARLY),
    "ping": (LATE, EARLY),
    "dns-rebinding-protection": (MODERN, LATE),
    "http-header-validation": (MODERN,),
    "caching": (MODERN,),
    "sep-2164-resource-not-found": (MODERN,),
    "server-stateless": (MODERN,),
}


@pytest.mark.parametrize(
    ("scenario", "version"), [(s, v) for s, versions in SCENARIOS.items() for v in versions]
)
def test_scenario(conformance, signed_in_url, scenario, version):
    chosen = ["--url", signed_in_url, "--spec-version", version, "--scenario", scenario]
    run = conformance(
        "server", *chosen, "--expected-failures", Path(__file__).with_name("baseline.yml")
    )
    output, _ = run.communicate(timeout=120)
    assert run.returncode == 0, output
    assert re.search(r"Passed: [1-9]", output), output
