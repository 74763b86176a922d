"""Nothing outside Python changes while a simulation or its file runs."""

import csv
import io
import json
import logging
import os
import pickle
import random
import shelve
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, redirect_stdout
from fractions import Fraction as F
from os import remove
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import exactgames as eg


def on_disk():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def _nothing_changes(_in_scratch_folder):
    Path("kept.txt").write_text("4")
    Path("folder").mkdir()
    Path("folder/inner.txt").write_text("inner")


def after_a_roll(act):
    def play():
        face = random.randint(1, 6)
        act(face)
        return face

    return play


def write_rows(face):
    with open("kept.txt", "w", newline="") as file:
        csv.writer(file).writerow([face])
        json.dump({"face": face}, file)
        print(face, file=file)


def keep_a_log(face):
    for _ in range(2):
        os.makedirs("logs/today", exist_ok=True)
        if not Path("logs/today/faces").exists():
            Path("logs/today/faces").write_text("face\n")


COMMON = [
    write_rows,
    keep_a_log,
    lambda face: Path("kept.txt").write_text(str(face)),
    lambda face: Path("kept.txt").open("a").write("more"),  # noqa: SIM115
    lambda face: Path("kept.txt").unlink(),
    lambda face: Path("new.txt").touch(),
    lambda face: remove("kept.txt"),
    lambda face: os.replace("folder/inner.txt", "kept.txt"),
    lambda face: shutil.rmtree("folder"),
    lambda face: shutil.copy("folder/inner.txt", "kept.txt"),
    lambda face: os.system("echo lost > kept.txt"),
    lambda face: np.savetxt("kept.txt", [face]),
    lambda face: np.save("faces", [face]),
    lambda face: pd.DataFrame({"face": [face]}).to_csv("kept.txt"),
]


@pytest.mark.parametrize("act", COMMON)
def test_the_common_calls_do_nothing(act):
    before = on_disk()
    assert eg.exact(after_a_roll(act)).mean() == F(7, 2)
    assert on_disk() == before


@pytest.mark.parametrize("act", COMMON[:5])
def test_nor_do_they_before_a_sweep_has_found_a_simulation(act):
    def play(sides):
        act(sides)
        return random.randint(1, sides)

    before = on_disk()
    assert eg.table(play, sides=[2, 6]).column("mean") == [F(3, 2), F(7, 2)]
    assert on_disk() == before


def in_a_thread(face):
    (thread := threading.Thread(target=os.truncate, args=("kept.txt", 0))).start()
    thread.join()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    "act",
    [
        lambda face: os.truncate("kept.txt", 0),
        lambda face: os.open("kept.txt", os.O_WRONLY | os.O_TRUNC),
        lambda face: io.FileIO("kept.txt", "w"),
        lambda face: os.symlink("kept.txt", "link"),
        lambda face: sqlite3.connect("faces.db").execute("create table faces (face)"),
        lambda face: shelve.open("faces"),  # noqa: SIM115
        lambda face: subprocess.run([sys.executable, "-c", "open('kept.txt', 'w')"]),
        lambda face: tempfile.mkstemp(dir="."),
        in_a_thread,
    ],
)
def test_any_other_effect_is_an_error_whatever_catches_it(act):
    def careless(face):
        try:  # noqa: SIM105
            face == 6 and act(face)
        except:  # noqa: E722
            pass

    before = on_disk()
    with pytest.raises(eg.RulesError, match="could change") as caught:
        eg.exact(after_a_roll(careless))
    assert on_disk() == before and "test_effects.py, line" in str(caught.value)


@pytest.mark.parametrize(("name", "mode"), [("kept.txt", "x"), ("absent/new.txt", "w"), ("folder", "w"), ("new", "r+")])
def test_a_write_that_would_fail_still_does(name, mode):
    def play():
        try:
            open(name, mode).close()
        except OSError:
            return random.randint(1, 6)
        return 0

    assert eg.exact(play).mean() == F(7, 2)


def test_a_database_in_memory_reaches_no_file():
    before = on_disk()
    with pytest.raises(eg.RulesError, match="not authorized"):
        eg.exact(after_a_roll(lambda face: sqlite3.connect(":memory:").execute("attach 'faces.db' as faces")))
    assert on_disk() == before


def test_nothing_acts_later_for_real():
    Path("sim.py").write_text(
        "import atexit, os, random\nclass Saver:\n    def __del__(self):\n        open('kept.txt', 'w').close()\n"
        "def play():\n    saver = Saver()\n    saver.own = saver\n    return random.randint(1, 6)\n"
        "saver = Saver()\natexit.register(os.remove, 'folder/inner.txt')\n"
    )
    before = on_disk()
    done = subprocess.run([sys.executable, "-m", "exactgames", "solve", "sim.py:play"], capture_output=True, text=True)
    assert "7/2" in done.stdout and on_disk() == before


def test_a_files_own_sweep_runs_in_one_process(run):
    Path("own.py").write_text(
        "import exactgames as eg\nSIDES = eg.table(eg.games.dice, n=[1, 2], jobs=2).rows[0][1]\n"
        "def game():\n    return eg.games.dice(1, int(SIDES))\n"
    )
    assert "mean      6\n" in run("solve", "own.py:game").stdout


def test_handles_that_were_already_open():
    with open("kept.txt", "a") as file, closing(sqlite3.connect("faces.db", isolation_level=None)) as database:
        database.execute("create table faces (face)")
        rows, write, logger = csv.writer(file), file.write, logging.Logger("faces")
        logger.addHandler(logging.StreamHandler(file))
        before = on_disk()

        def log(face):
            file.write("rolled"), write("rolled"), rows.writerow([face]), logger.error("rolled"), file.close()

        assert eg.exact(after_a_roll(log)).mean() == F(7, 2)
        assert eg.table(lambda: (log(0), random.randint(0, 1))[1]).column("mean") == [F(1, 2)]
        with pytest.raises(eg.RulesError, match="Connection that was opened before the game"):
            eg.exact(after_a_roll(lambda face: database.execute("insert into faces values (1)")))
        file.flush()
        assert on_disk() == before
    with open("kept.txt") as file, pytest.raises(eg.RulesError, match="opened before the game"):
        eg.exact(lambda: len(file.read(random.randint(0, 1))))


def test_a_pickler_of_an_open_file():
    with open("faces.pickle", "wb") as file:
        pickler = pickle.Pickler(file)
        assert eg.exact(after_a_roll(lambda face: pickler.dump(face))).mean() == F(7, 2)
    assert not Path("faces.pickle").read_bytes()


def test_a_scripts_workers_are_never_started(run):
    Path("pooled.py").write_text(
        "import multiprocessing, pathlib, random\ndef play():\n    return random.randint(1, 6)\n"
        "if __name__ == '__main__':\n"
        "    worker = multiprocessing.get_context('spawn').Process(target=pathlib.Path('made').touch)\n"
        "    worker.start(), worker.join()\n"
    )
    assert "7/2" in run("solve", "pooled.py:play").stdout and not Path("made").exists()


def test_a_file_may_be_read_until_it_is_written():
    def best_so_far():
        best = max(int(Path("kept.txt").read_text()), random.randint(1, 6))
        Path("kept.txt").write_text(str(best))
        return best

    assert eg.exact(best_so_far).mean() == F(9, 2)


@pytest.mark.parametrize(
    "read", [lambda: Path("kept.txt").read_text(), lambda: os.path.getsize("kept.txt"), lambda: len(os.listdir())]
)
def test_reading_back_is_refused_however_rare_the_write(read):
    def play():
        if random.randrange(5000) == 4321:
            Path("kept.txt").write_text("5")
        random.randint(0, 1)
        return read()

    with pytest.raises(eg.RulesError, match="keep that value in a variable"):
        eg.exact(play)


def test_reading_a_file_that_is_open_for_writing():
    with pytest.raises(eg.RulesError, match="open for writing"):
        eg.exact(lambda: open("kept.txt", "r+").read() * random.randint(1, 2))  # noqa: SIM115


def test_what_a_game_prints_may_be_read_back():
    outer = io.StringIO()

    def swaps_the_stream():
        real, sys.stdout = sys.stdout, io.StringIO()
        print("x" * random.randint(0, 3), end="")
        text, sys.stdout = sys.stdout.getvalue(), real
        return len(text)

    assert eg.exact(swaps_the_stream).mean() == F(3, 2)
    with redirect_stdout(outer):
        mean = eg.exact(lambda: (print("x" * random.randint(0, 3)), len(outer.getvalue()))[1]).mean()
    assert (mean, outer.getvalue()) == (F(5, 2), "")


def test_a_function_that_makes_a_chain_has_its_effects_once(capsys):
    calls = []

    def game(n):
        calls.append(n)
        print("case", n)
        with open("kept.txt", "a") as file:
            file.write(f" {n}")
        return eg.games.dice(random.Random(1).choice([n]))

    assert eg.table(game, n=[1, 2]).column("mean") == [6, F(96, 11)]
    assert (calls, Path("kept.txt").read_text(), capsys.readouterr().out) == ([1, 2], "4 1 2", "case 1\ncase 2\n")


DIE = "import os, random, shutil, sqlite3\nimport numpy as np\ndef play():\n    return random.randint(1, 6)\n"
SET_UP = [
    "os.remove('kept.txt')",
    "shutil.rmtree('folder')",
    "np.savetxt('kept.txt', [1])",
    "sqlite3.connect('new.db').execute('create table t (x)')",
    "import exactgames as eg\neg.games.dice(1).save('dice.json')\nos.truncate('kept.txt', 0)",
    "class Tidy:\n    os.remove('kept.txt')",
]


@pytest.mark.parametrize("set_up", SET_UP)
def test_a_scripts_set_up_changes_nothing(run, set_up):
    Path("sim.py").write_text(f"{DIE}{set_up}\nopen('kept.txt', 'w').write(str(play()))\n")
    before = on_disk()
    assert "7/2" in run("solve", "sim.py:play", "--simulate", "20").stdout
    assert "Did you mean play?" in run("solve", "sim.py:paly").stderr
    assert "Proved" in run("prove", "sim.py:play").stdout
    for arguments in ["solve", "sim.py"], ["solve", "pig", "--strategy", "sim.py:absent"]:
        assert run(*arguments).exit_code != 0
    assert on_disk() == before


def test_a_game_that_needs_what_the_set_up_would_write(run):
    source = "import random\nopen('kept.txt', 'w').write('20')\ndef play():\n    return random.randint(1, {})\n"
    for sides in "int(open('kept.txt').read())", "N)\nN = int(open('kept.txt').read()":
        Path("sim.py").write_text(source.format(sides))
        assert "keep that value in a variable" in run("solve", "sim.py:play").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "solve chain.csv -o chain.csv",
        "solve chain.csv --save link.csv",
        "table chain.csv -o ./folder/../chain.csv",
        "solve game.py:game -o chain.csv",
        "table game.py:game n=1,2 --jobs 2 -o chain.csv",
        "solve game.py:game --certificate game.py",
    ],
)
def test_an_input_is_never_written_over(run, arguments):
    Path("chain.csv").write_text("1/2,1/2\n0,1\n")
    Path("link.csv").symlink_to("chain.csv")
    Path("game.py").write_text("import exactgames as eg\ndef game(n=1):\n    return eg.load('chain.csv')\n")
    before = on_disk()
    assert run(*arguments.split()).exit_code == 2
    assert on_disk() == before


def test_two_outputs_cannot_share_a_name(run):
    assert "has just written" in run("solve", "dice", "n=1", "--save", "out.json", "-o", "out.json").stderr
    assert eg.load("out.json").length().mean() == 6


def test_a_progress_bar_is_no_effect():
    Path("sim.py").write_text(
        "import random, tqdm\ndef play():\n    return sum(random.randint(0, 1) for _ in tqdm.trange(2))"
    )
    command = [sys.executable, "-m", "exactgames", "solve", "sim.py:play", "--columns", "variance"]
    assert "1/2" in subprocess.run(command, capture_output=True, text=True).stdout


def test_an_open_file_is_handed_back_after_a_trial_call(tmp_path):
    class Log:
        file = None

    log = Log()

    def game(n):
        log.file.write(f"case {n}\n")
        return eg.games.dice(n) if n else random.randint(1, 2)

    with open(tmp_path / "log.txt", "w") as log.file:
        file = log.file
        eg.table(game, n=[1, 2])
        assert log.file is file
    assert (tmp_path / "log.txt").read_text() == "case 1\ncase 2\n"
