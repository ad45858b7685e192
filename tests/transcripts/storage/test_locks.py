import os
import subprocess
import sys
import threading

import pytest

from kestrel.transcripts.storage import locks
from kestrel.transcripts.storage.locks import lock_file, unlock_file

HOLD = """
import sys
from pathlib import Path
from kestrel.transcripts.storage.locks import lock_file
print(lock_file(Path(sys.argv[1]), 0), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session"


def test_a_lock_keeps_other_processes_out_until_its_holder_dies(path):
    with subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip().isdigit()
        assert lock_file(path, 0.05) is None
        holder.kill()
    unlock_file(lock_file(path, 0))


def test_a_lock_is_waited_for(path):
    threading.Timer(0.05, unlock_file, [lock_file(path, 0)]).start()
    unlock_file(lock_file(path, 60))


def test_a_file_that_is_deleted_while_it_is_being_locked_is_made_again(path, monkeypatch):
    lock_descriptor = locks.lock_descriptor

    def delete_first(descriptor, **options):
        monkeypatch.undo()
        path.unlink()
        return lock_descriptor(descriptor, **options)

    monkeypatch.setattr(locks, "lock_descriptor", delete_first)
    descriptor = lock_file(path, 60)
    assert os.path.samestat(os.fstat(descriptor), path.stat())
    assert lock_file(path, 0) is None
    unlock_file(descriptor)


def test_a_missing_folder_is_made_again(tmp_path):
    unlock_file(lock_file(tmp_path / "locks" / "session", 0))
    assert (tmp_path / "locks").stat().st_mode & 0o777 == 0o700
