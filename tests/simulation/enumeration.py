"""An enumerator of programs that merges nothing, for the generated tests to compare with.

It runs the untouched function `play` on Python's own `random.Random` methods, for each sequence of raw draws, the
likeliest first, in a fresh copy of its module. It is cut off after so many runs, so it gives bounds: each result has
at least the chance that was seen, and at most that and all that was cut.
"""

import contextlib
import heapq
import io
import linecache
import random
from collections import Counter
from fractions import Fraction
from itertools import count
from unittest import mock

import numpy as np

from exactgames.explore.programs.growth import Outgrown
from exactgames.solving import Solving

CELLS = 4  # random() gives the middle of one of these, so every threshold must fall on an edge


def compiled(source):
    """The code of a module, whose source can be found as that of a file can."""
    name = f"<program {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    return compile(source, name, "exec")


def seeking_structure(is_wanted=True):
    """Make every game count as large, so that its structure is looked for."""
    found = Solving._found

    def outgrown(self, seeks_structure, key=None):
        if is_wanted and not seeks_structure and key is None:
            raise Outgrown(False)
        return found(self, seeks_structure, key)

    return mock.patch.object(Solving, "_found", outgrown)


class Scripted(random.Random):
    """Gives the raw draws of a script, and notes how many options each had.

    Past the script's end it gives 0 for a while, and then random draws, since a pattern could keep a loop going.
    """

    def __init__(self, script):
        self.script, self.ways, self.padding = list(script), [], random.Random(0)

    def _randbelow(self, n):
        if len(self.ways) == len(self.script):
            self.script.append(0 if len(self.ways) < 12 else self.padding.randrange(n))
        self.ways.append(n)
        return self.script[len(self.ways) - 1]

    def random(self):
        return (self._randbelow(CELLS) + 0.5) / CELLS


class ScriptedNumpy:
    """Real arrays, of draws from a script."""

    def __init__(self, generator):
        self.generator = generator

    def randint(self, low, high, size):
        return np.array([self.generator.randrange(low, high) for _ in range(size)])

    def random(self, size):
        return np.array([self.generator.random() for _ in range(size)])

    def shuffle(self, row):
        row[:] = self.generator.sample(row.tolist(), len(row))

    def permutation(self, items):
        self.shuffle(row := np.array(items))
        return row

    def choice(self, items, size):
        return np.array([self.generator.choice(items) for _ in range(size)])


RAISES = "an error"


def outcome(module):
    """A float result is read as the decimal that it stands for."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            result = module["play"]()
    except Exception:
        return RAISES

    def read(part):
        return round(float(part), 9) if isinstance(part, float) else part

    return tuple(map(read, result)) if isinstance(result, tuple) else read(result)


def enumerated(code, most_runs=2500):
    """The chance seen of each result, and the chance that was cut."""
    found, order = Counter(), count()
    waiting = [(1, next(order), ())]
    for _ in range(most_runs):
        if not waiting:
            break
        ways, _, script = heapq.heappop(waiting)
        module = {"random": (generator := Scripted(script)), "npr": ScriptedNumpy(generator)}
        exec(code, module)
        result = outcome(module)
        for place in range(len(script), len(generator.ways)):
            ways *= generator.ways[place]
            for other in range(generator.ways[place]):
                if other != generator.script[place]:
                    heapq.heappush(waiting, (ways, next(order), (*generator.script[:place], other)))
        found[result] += Fraction(1, ways)
    return found, 1 - sum(found.values())
