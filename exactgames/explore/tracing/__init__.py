"""Commands: what one run of a game's code shows about all the states that would run the same way.

A state is a *shape* and a vector of numbers, one for each *slot*. The code is run from one state with `tracers` in the
slots. Their arithmetic gives `terms`, and their comparisons give a guard. A guard with the moves that were found is one
of the `commands`, and serves every state of that shape which satisfies it. Nothing here knows how the code is run.
"""
