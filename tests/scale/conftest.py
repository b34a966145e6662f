import subprocess
import sys
import time

import pytest


@pytest.fixture(scope="module")
def start():
    """Starts Python with some arguments. Whatever it started ends with the tests."""
    processes = []

    def start(*arguments, **options):
        processes.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def wait_until():
    def wait_until(happened):
        give_up = time.monotonic() + 180
        while not happened():
            assert time.monotonic() < give_up
            time.sleep(0.1)

    return wait_until
