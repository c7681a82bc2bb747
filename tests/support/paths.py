"""Where the tests find the project's own files."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"
DATA = ROOT / "tests/data"
KERNELS = DATA / "kernels"
RELEASES = DATA / "releases"
