import sys
from pathlib import Path

import pytest

from leafmobile.util.programs import ProgramError, run_program

PYTHON = Path(sys.executable)


@pytest.mark.parametrize(
    ("code", "cause"),
    [("raise OSError('No room.')", "OSError: No room"), ("print('Fine'); exit(3)", "exit status 3")],
)
def test_a_failure_is_the_last_complaint_or_else_the_status(code, cause):
    with pytest.raises(ProgramError) as failure:
        run_program(PYTHON, "-c", code)
    assert str(failure.value) == f"{PYTHON.name} failed: {cause}"
