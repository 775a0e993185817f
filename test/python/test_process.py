"""Threads, processes, signals and the interpreter's exit."""
import concurrent.futures
import multiprocessing
import signal
import threading
import time

import numpy as np
import pytest

import flamegpu as fg
from support import assert_close, my_chol, positive_definite, run_python, start_python


def factor(seed, n=90):
    a = positive_definite(n, seed=seed)
    A = fg.matrix(a, device="cpu")
    with fg.Scope(fg.Blocks(32) if seed % 2 else None):
        my_chol(A, 16)
    assert_close(fg.lower(A), np.linalg.cholesky(a))
    return fg.lower(A)


def test_importing_is_light():
    assert run_python("""
        import subprocess
        code = "import sys, flamegpu; print('numpy' in sys.modules, 'libcuda' in open('/proc/self/maps').read())"
        subprocess.run([sys.executable, "-c", code])""") == "False False\n"


def test_a_long_call_lets_other_threads_run():
    """The loop ends only if the other thread runs during one of its calls, and raises a signal."""
    assert run_python("""
        import signal, threading
        sys.setswitchinterval(1000)
        signal.signal(signal.SIGUSR1, signal.default_int_handler)
        A, started = fg.lower(np.eye(500)), threading.Event()
        threading.Thread(target=lambda: (started.wait(), os.kill(os.getpid(), signal.SIGUSR1))).start()
        try:
            started.set()
            while True:
                fg.chol(A)
        except KeyboardInterrupt:
            print("interrupted")""") == "interrupted\n"


def test_threads_compute_while_others_define_and_check():
    def define(k):
        fg.register_variant("ttmm", fg.Variant(f"from_thread_{k % 3}", lambda A, nb: None))
        return fg.show("chol", my_chol) if k % 10 == 0 else fg.chol(fg.lower(positive_definite(80)), "var2:8")
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(work, k) for k in range(40) for work in (factor, define)]
    assert len([job.result() for job in jobs]) == 80


def test_a_matrix_on_a_gpu_passes_between_threads():
    A = fg.matrix(np.ones((4, 4)), device="sim")
    for _ in range(3):
        fg.scal(2, A)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(fg.shift_diagonal, 1, A).result()
    assert np.array_equal(A, 8 + 7 * np.eye(4))


def test_a_scope_belongs_to_its_thread():
    with fg.Scope() as scope, concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert pool.submit(fg.chol, fg.lower(-np.eye(2))).result() == 1
        with pytest.raises(fg.Error, match="on the thread that opened them"):
            pool.submit(scope.__exit__, None, None, None).result()


def check_and_factor(seed):
    return fg.check("chol", my_chol, type="d").ok, factor(seed, 300)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_beside_a_busy_thread(method):
    done = threading.Event()

    def busy():
        a, c = np.ones((300, 300)), np.zeros((300, 300))
        while not done.is_set():
            fg.gemm(1, a, a, 0, c)
    thread = threading.Thread(target=busy)
    thread.start()
    try:
        with multiprocessing.get_context(method).Pool(2) as pool:
            results = pool.map_async(check_and_factor, range(2)).get(100)
    finally:
        done.set()
        thread.join()
    assert all(ok and L.is_lower and L.shape == (300, 300) for ok, L in results)


@pytest.mark.parametrize("work", [
    'fg.check("chol", lambda A: time.sleep(999), timeout=999)',
    'fg.compare("chol", my_chol, n=200, rounds=10**6)',
    'fg.trace("chol", lambda A: time.sleep(999) if A.length > 100 else my_chol(A, 1))',
    'fg.gemm(1, a, a, 1, c, "unb_var1{gemm=unb_var3}")',
    'with fg.Scope(fg.Blocks(64)): [fg.gemm(1, a, a, 1, c) for _ in range(10**4)]'])
def test_ctrl_c_ends_the_work_and_not_the_interpreter(work):
    process = start_python(f"""
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        a, c = np.ones((3000, 3000)), np.ones((3000, 3000))
        try:
            print(flush=True)
            {work}
        except KeyboardInterrupt:
            *_, last = fg.operation("chol").variants
            print(fg.chol(fg.lower(-np.eye(2))), last, fg.check("chol", my_chol).ok)""")
    process.stdout.readline()
    time.sleep(0.4)
    process.send_signal(signal.SIGINT)
    try:
        assert process.communicate(timeout=60) == ("1 unb_var3 True\n", "")
    finally:
        process.kill()


def test_the_interpreter_exits_cleanly_with_work_going_on():
    assert run_python("""
        import threading, time
        def spin():
            a = np.eye(200)
            while True:
                fg.chol(fg.lower(a))
        threading.Thread(target=spin, daemon=True).start()
        fg.register_variant("chol", my_chol)
        A = fg.matrix(np.eye(3), device="sim")
        exported = np.from_dlpack(fg.Matrix("d", 3, 3, "cpu"))
        time.sleep(0.05)
        fg.Scope(fg.Blocks(8)).__enter__()
        fg.chol(fg.lower(np.eye(40)))""") == ""
