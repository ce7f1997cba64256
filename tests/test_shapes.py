import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
TOUR = [TESTS / "shape_tour.py", TESTS / "corpus" / "test_lattice_scores.py"]  # the second has SLF


@pytest.mark.long
def test_every_annotated_shape_holds():
    """In a process of its own, since the hook must be in place before jointseg is imported."""
    hook = "--jaxtyping-packages=jointseg,jointseg_plugins,shape_checker.checked"
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", hook, *TOUR]
    outcome = subprocess.run(command, cwd=TESTS.parent, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
