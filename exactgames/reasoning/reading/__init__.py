"""Reading a game's Python code as moves in symbols.

Python itself runs the code. `paths` repeats that for each way in which the comparisons and draws can fall.

A simulation is read from its `commands`. Rules need more than a command holds: fractions, powers, series, and ranges of
unknown length. So they are run on formulas, in a closed world. All that they can reach is plain data, their own code,
or a stand-in from `values`, `containers` or `library`, and whatever those do not provide for raises `Unfollowed`.
"""
