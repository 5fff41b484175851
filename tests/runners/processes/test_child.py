import atexit
import os
import pickle
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from runners.processes.child import Child, ChildError, call_once
from runners.runner import Status
from search_spaces.errors import InputError

PLENTY_S = 120


def is_alive(pid):
    return Path("/proc", str(pid)).exists()


def test_a_child_serves_many_calls_and_is_replaced_after_a_failure():
    def crash():
        print("second", flush=True)
        os.abort()

    child = Child()
    call = partial(child.call, timeout=PLENTY_S)
    first = call(os.getpid)
    call(partial(print, "first"))
    assert call(os.getpid) == first != os.getpid()
    with pytest.raises(ChildError) as crashed:
        call(crash)
    assert crashed.value.outcome.log == "killed by signal 6 (Aborted)\nsecond"
    second = call(os.getpid)
    with pytest.raises(ChildError) as late:
        child.call(partial(time.sleep, 600), timeout=0.1)
    assert late.value.outcome.status == Status.TIMEOUT
    assert not is_alive(second)
    assert call(partial(bytes, 2**22)) == bytes(2**22)


def test_a_copy_has_its_own_process_and_a_dropped_child_ends():
    child = Child({"COLOUR": "red"})
    pid = child.call(os.getpid, timeout=PLENTY_S)
    copy = pickle.loads(pickle.dumps(child))
    theirs, colour = copy.call(lambda: (os.getpid(), os.getenv("COLOUR")), timeout=PLENTY_S)
    assert (theirs != pid, colour) == (True, "red")
    del child, copy
    assert not is_alive(pid)
    assert not is_alive(theirs)


def test_a_crash_is_no_timeout_though_a_forked_process_lives_on():
    def fork_and_crash():
        if os.fork():
            os.abort()
        time.sleep(600)

    with pytest.raises(ChildError) as crashed:
        call_once(fork_and_crash, timeout=PLENTY_S)
    assert crashed.value.outcome.status == Status.FAILED


def test_an_exception_leaves_its_traceback():
    with pytest.raises(ChildError) as failed:
        call_once(lambda: 1 / 0, timeout=PLENTY_S)
    assert failed.value.outcome.log.endswith("ZeroDivisionError: division by zero")


def test_a_single_call_does_not_count_if_the_child_crashes_on_its_way_out():
    with pytest.raises(ChildError):
        call_once(lambda: bool(atexit.register(os.abort)), timeout=PLENTY_S)


def test_the_child_finds_the_users_modules_and_ours_beside_a_namesake(monkeypatch):
    Path("runners.py").write_text("raise ImportError('the wrong one')")
    Path("kernels.py").write_text("SIZE = 7")
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    assert call_once(lambda: __import__("kernels").SIZE, timeout=PLENTY_S) == 7


def test_a_function_that_cannot_travel_is_refused():
    with pytest.raises(InputError, match="cannot be sent to a child"):
        call_once(threading.Lock().locked, timeout=PLENTY_S)
