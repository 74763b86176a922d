"""Timing one job in a process of its own, under limits on time and memory, and printing the results."""

import hashlib
import multiprocessing
import os
import platform
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module, metadata
from typing import Any, NamedTuple, TypeVar

MEMORY_BYTES = 8 * 2**30
REPEAT_UNDER_SECONDS = 3
TICK_SECONDS = 0.01
IS_TINY = "--tiny" in sys.argv  # which only shows that a benchmark still runs, and still agrees with its peer
ARGUMENTS = [argument for argument in sys.argv[1:] if argument != "--tiny"]
# Loading a library is left out of every time, for us and for the peers.
OUR_IMPORTS = (
    "exactgames.analysis.distribution.float_walk",
    "exactgames.analysis.distribution.length",
    "exactgames.explore.from_play",
    "exactgames.explore.programs.move_arrays",
    "exactgames.explore.programs.numpy_generators",
    "exactgames.explore.programs.search",
    "exactgames.analysis.distribution.results",
    "exactgames.explore.traced_rules",
    "exactgames.decisions.option_arrays",
    "exactgames.decisions.certified",
    "exactgames.play",
    "exactgames.simulation",
    "exactgames.linalg.wells",
)

T = TypeVar("T")

Job = Callable[..., Callable[[], Any]]  # prepares, and returns what is to be timed


class Run(NamedTuple):
    seconds: float
    megabytes: float
    answer: str  # a digest
    first_part: float = 0  # of the seconds


def sized(real: T, tiny: T) -> T:
    return tiny if IS_TINY else real


def load_ours() -> None:
    for module in OUR_IMPORTS:
        import_module(module)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """While a timer is set, Linux moves the process's clock only in ticks of some milliseconds, unlike a thread's."""
    process, thread = time.process_time(), time.thread_time()
    result = work()
    process, thread = time.process_time() - process, time.thread_time() - thread
    return process if process > thread + TICK_SECONDS else thread, result


def _child(pipe: Any, job: Job, arguments: Sequence[Any], seconds: float, has_first_part: bool) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Storm's log would break up the table
    work = job(*arguments)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # ends the process, even inside compiled code
    spent, answer = timed(work)
    signal.setitimer(signal.ITIMER_PROF, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if platform.system() == "Darwin" else 2**10)
    answer, first_part = answer if has_first_part else (answer, 0)
    pipe.send(Run(spent, peak, hashlib.sha256(str(answer).encode()).hexdigest(), first_part))


def _once(job: Job, arguments: Sequence[Any], seconds: float, has_first_part: bool) -> Run | None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_child, args=(sender, job, arguments, seconds, has_first_part))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        process.join()


def measure(job: Job, *arguments: Any, seconds: float = 120, has_first_part: bool = False) -> Run | None:
    """The best of three runs if they are short, else one. None if it ran out of time or memory.

    If it `has_first_part`, the work gives its answer and the seconds of that part.
    """
    once = partial(_once, job, arguments, seconds, has_first_part)
    first = once()
    if first is None or first.seconds > REPEAT_UNDER_SECONDS or IS_TINY:
        return first
    return min(filter(None, [first, once(), once()]))


def print_machine(*packages: str) -> None:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {versions}\n")


def print_row(cells: Iterable[Any]) -> None:
    texts = [
        (f"{cell:.3g}" if cell < 100 else f"{cell:,.0f}") if isinstance(cell, float) else str(cell) for cell in cells
    ]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_duel(name: str, mine: Run | None, theirs: Run | None, seconds: float) -> None:
    """A row with both times and their ratio. A peer that did not answer counts as `seconds`."""
    if mine is None or (theirs and theirs.answer != mine.answer):
        raise SystemExit(f"The answer to {name} is missing or differs from the peer's.")
    ratio = (theirs.seconds if theirs else seconds) / mine.seconds
    peer = theirs.seconds if theirs else f"over {seconds}"
    print_row([name, mine.seconds, peer, ratio, "equal" if theirs else "the peer gave none"])


def print_header(*names: str) -> None:
    print_row(names)
    print_row(["---"] * len(names))
