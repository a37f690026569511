import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey import CoveyError
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads, split, thread_count, thread_limit


def test_results_come_back_in_order_from_several_threads():
    meeting = threading.Barrier(2, timeout=30)

    def step(piece):
        meeting.wait()
        return piece * 10

    with thread_limit(2):
        assert map_threads(step, range(6)) == [0, 10, 20, 30, 40, 50]


def test_an_error_stops_the_rest_of_the_work():
    done = []

    def step(piece):
        if piece == 3:
            raise KeyError(piece)
        time.sleep(0.001)
        done.append(piece)

    with thread_limit(2), pytest.raises(KeyError):
        map_threads(step, range(10_000))
    assert len(done) < 5000


def test_nested_maps_finish():
    with thread_limit(8):
        assert map_threads(lambda i: sum(map_threads(abs, range(i + 2))), range(3)) == [1, 3, 6]


@pytest.mark.parametrize("setting", ["1", "1,4", " 1 "])
def test_omp_num_threads_is_honoured(monkeypatch, setting):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert thread_count() == 1


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_thread_count_is_refused(n_jobs):
    with pytest.raises(CoveyError, match="n_jobs"), thread_limit(n_jobs):
        pass


@given(st.integers(0, 5000), st.integers(1, 600), st.sampled_from([1, 8, 256]))
def test_spans_cover_everything_once(size, most, multiple):
    spans = split(size, most, multiple)
    assert [i for span in spans for i in range(size)[span]] == list(range(size))
    assert all(
        span.start % multiple == 0 and span.stop - span.start < most + multiple for span in spans
    )


def test_an_interrupt_stops_a_helper_in_the_middle_of_its_piece():
    began, steps = threading.Event(), []

    def step(_):
        if threading.current_thread() is threading.main_thread():
            began.wait(60)
            raise KeyboardInterrupt
        for done in range(60_000):
            announce("Working")
            began.set()
            steps.append(done)
            time.sleep(0.001)

    with thread_limit(2), pytest.raises(KeyboardInterrupt):
        map_threads(step, range(2))
    assert 0 < len(steps) < 60_000


def test_helpers_keep_to_the_callers_limit():
    together = threading.Barrier(2, timeout=60)

    def step(_):
        together.wait()
        return thread_count()

    with thread_limit(77):
        assert map_threads(step, range(2)) == [77, 77]
