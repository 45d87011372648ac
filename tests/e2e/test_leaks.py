"""The suite's own guard against processes that outlive their tests."""

import subprocess

import pytest
from conftest import no_process_left


def test_a_process_that_is_left_running_fails_its_test_and_is_ended():
    with pytest.raises(AssertionError, match="sleep 60"), no_process_left("STARTED_BY_GUARD", patience=0):
        process = subprocess.Popen(["sleep", "60"], start_new_session=True)
    assert process.wait(10) == -9
