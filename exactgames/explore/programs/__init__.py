"""From a whole simulation, as its author wrote it, to a chain.

CPython runs the program. A state is all that the program can still read when it is about to draw. One move goes so:

1. `search` has a state, which is a shape with a number in each slot. It asks `teaching` for the state's command. If
   an earlier state's guard admits this one, no code is run.
2. Otherwise `runs` replays the choices that first led to that shape, and puts a tracer in each slot. `sites` knows
   where the slots are, and `writing` puts them there.
3. The run makes one more choice, and is stopped at the next random call. `freezing` describes what it then holds, and
   `slots` takes that apart into a shape and its numbers, which are now terms. That is done for each way of the choice,
   unless `ways` has an earlier run that would go alike from this state.
4. The terms are the command's updates, and the comparisons that the tracers have seen are its guard.

Once all states are found, `totals` picks the slots that were never read but reach the result, and `rewards` turns those
into rewards on the moves. Last, `cross_check` plays real games against the commands.

Beneath this, `rewriting` makes all that the program holds visible. `stand_ins` and `late_draws` keep histories, unread
cards and undecided draws out of the state, and `symmetry` keeps out which name is which. Above it, `merging` lets one
state stand for those that the commands show to play alike. All these and `slots` start hopeful. Whenever a run shows a
hope to be false, that is learnt, and whatever rested on it is found again.
"""
