"""AlianHub: a self-hosted work tracker that a team can hand to AI agents."""

from pathlib import Path

__version__ = "0.3.0"


def package_folder(name: str) -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
