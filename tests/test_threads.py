import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nli_core.errors import L1LensError
from nli_core.system.threads import HeavyWork, Turns, once, once_property


def until(condition):
    while not condition():
        time.sleep(0.001)


def test_threads_share_one_load():
    loads = []

    def load(key):
        loads.append(key)
        time.sleep(0.02)
        return [key]

    class Holder:
        value = once_property(load)

    get, holder = once(load), Holder()
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: (get("a"), holder.value), range(8)))
    assert loads == ["a", holder]
    assert len({(id(first), id(second)) for first, second in results}) == 1


def test_a_failed_load_is_tried_again():
    answers = iter([0, 4])
    get = once(lambda key: key / next(answers))
    with pytest.raises(ZeroDivisionError):
        get(8)
    assert (get(8), get(8)) == (2, 2)


def test_a_thread_that_asks_again_goes_to_the_back():
    turns, order = Turns(), []

    def visit(name):
        with turns.take():
            order.append(name)

    with turns.take():
        for number in range(5):
            threading.Thread(target=visit, args=(number,)).start()
            until(lambda number=number: len(turns) == number + 2)
    visit("again")
    assert order == [0, 1, 2, 3, 4, "again"]


def test_a_server_leaves_cores_free_and_refuses_a_long_queue(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    heavy = HeavyWork()

    def work():
        with heavy.turn() as jobs, heavy.turn():
            return jobs

    assert work() == -1
    heavy.share()
    with ThreadPoolExecutor(5) as pool:
        with heavy.turn():
            waiting = [pool.submit(work) for _ in range(4)]
            until(lambda: len(heavy._turns) == 5)
            with pytest.raises(L1LensError, match="busy"):
                pool.submit(work).result()
        assert [future.result() for future in waiting] == [2] * 4
