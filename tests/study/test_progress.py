import os
import subprocess
import sys
from contextlib import suppress

import nbformat
import pytest
from nbclient import NotebookClient

SCRIPT = """
import time
import flowmodel as fm
model = fm.Model(fm.Arrivals("door", fm.Every(1)) >> fm.Exit("out"))
slow = {{"nap": lambda result: time.sleep(0.8) or 1}}
runs = model.replicate(3, until=5, measures=slow, {})
"""


def on_a_terminal(script):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen([sys.executable, "-c", script], stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        # Linux reports the other side's closing as an error.
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert child.returncode == 0, shown
    return shown.decode()


def in_a_pipe(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return (done.stdout + done.stderr).decode()


@pytest.mark.slow
def test_a_terminal_shows_a_bar_and_then_clears_it():
    shown = on_a_terminal(SCRIPT.format(""))
    assert "2/3" in shown
    assert shown.split("\r")[-2].strip() == ""


@pytest.mark.slow
def test_the_bar_comes_before_a_long_first_run_ends():
    assert "0/1" in on_a_terminal(SCRIPT.format("").replace("0.8", "2").replace("(3,", "(1,"))


@pytest.mark.slow
def test_a_terminal_shows_nothing_if_told_not_to():
    assert on_a_terminal(SCRIPT.format("progress=False")) == ""


@pytest.mark.slow
def test_a_pipe_gets_a_bar_only_on_request():
    assert in_a_pipe(SCRIPT.format("")) == ""
    assert "2/3" in in_a_pipe(SCRIPT.format("progress=True"))


@pytest.mark.slow
def test_a_notebook_shows_a_bar_and_sends_its_lambdas_to_workers(tmp_path):
    cells = [SCRIPT.format("jobs=2"), "runs"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    working, shown = (cell.outputs for cell in notebook.cells)
    assert {output.name for output in working} == {"stderr"}
    assert "Replicating" in "".join(output.text for output in working)
    assert "<table>" in shown[0].data["text/html"]


def test_the_user_can_choose_a_start_method_after_a_bar():
    script = SCRIPT.format("progress=True").replace("0.8", "0")
    assert "0/3" in in_a_pipe(f"{script}import multiprocessing as m; m.set_start_method('spawn')")
