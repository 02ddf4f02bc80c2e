"""The package as a guest in a Python process. Each script has an interpreter of its own, and two threads."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kreco


def run_script(text, **environment):
    Path("script.py").write_text(textwrap.dedent(text))
    variables = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"} | environment
    outcome = subprocess.run([sys.executable, "script.py"], env=variables, capture_output=True, text=True, timeout=120)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    return outcome.stdout


def test_it_pins_nothing_starts_nothing_and_forks():
    output = run_script(
        """
        import atexit, multiprocessing, os, sys
        import numpy, pandas, awkward

        def threads():
            return len(os.listdir("/proc/self/task"))

        def count(data):
            return app.run(data)["vertices"]["z"].size

        def watch(event, arguments):
            assert not watching or event not in ("subprocess.Popen", "os.posix_spawn", "tempfile.mkdtemp"), event

        atexit.register(lambda: print(found["vertices"]["z"].size == count(data)))
        cores, before = os.sched_getaffinity(0), threads()
        import kreco
        assert threads() == before
        watching = True
        sys.addaudithook(watch)
        data = kreco.simulate("vertices", events=20)
        app = kreco.App("vertices")
        found = app.run(data)
        kreco.validate("vertices", data, found)
        assert (os.sched_getaffinity(0), os.environ["OMP_PROC_BIND"]) == (cores, "spread")
        assert os.listdir() == ["script.py"]
        watching = False
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(count, [data] * 3) == [count(data)] * 3
            assert pool.apply(app.run, [data]).report["events"] == 20

        import h5py, uproot
        kreco.write("data.h5", data)
        with h5py.File("data.h5") as file:
            assert file["tracks/z0"][0] == kreco.read("data.h5")["tracks"]["z0"][0]
        """,
        OMP_PROC_BIND="spread",
    )
    assert output == "True\n"


def test_ctrl_c_other_threads_and_the_exit():
    run_script("""
        import h5py, uproot
        import os, signal, threading, time
        import kreco

        def interrupt():
            while not any(name.startswith(".kreco-partial") for name in os.listdir()):
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()  # it runs only if the GIL is released
        try:
            kreco.simulate("vertices", events=10**9, settings={"simulation.vertices.pileup": 0}, output="endless.h5")
        except KeyboardInterrupt:
            assert os.listdir() == ["script.py"]

        def work():
            while True:
                app.run(data)
                has_run.set()

        app, data, has_run = kreco.App("vertices"), kreco.simulate("vertices", events=20), threading.Event()
        threading.Thread(target=work, daemon=True).start()
        has_run.wait()
        """)


def test_threads_may_call_at_once(samples, assert_same):
    jobs = [(kreco.App(app, threads=2), *map(kreco.read, samples[app])) for app in ("vertices", "tracks")] * 10
    with ThreadPoolExecutor(4) as pool:
        for found, job in zip(pool.map(lambda job: job[0].run(job[1]), jobs), jobs, strict=True):
            assert_same(found, job[2])


def test_handlers_of_signals_and_of_the_exit():
    output = run_script("""
        import atexit, signal, threading

        def finish():
            is_exiting.set()
            thread.join()

        atexit.register(finish)
        import kreco

        def work():
            is_exiting.wait()
            print(app.run(data).report["events"])

        def run_again(*_):
            try:
                app.run(data)
            except kreco.KrecoError as error:
                refusals.append(str(error))

        app, data = kreco.App("vertices", threads=1), kreco.simulate("vertices", events=2)
        refusals, is_exiting, events = [], threading.Event(), 200
        signal.signal(signal.SIGALRM, run_again)
        while not refusals and events < 10_000:  # only a call of over 50 ms looks for signals
            events *= 2
            many = kreco.simulate("vertices", events=events)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            assert app.run(many).report["events"] == events
        assert "in the middle of a call" in refusals[0]

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        """)
    assert output == "2\n"
