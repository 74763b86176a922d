"""Finding the renamings that change nothing in a program.

Some values are only `names`: the program tests them for equality, or uses them as keys and indices, and that is all.
Some containers are `bags`, whose order it never reads. A run always has the real values, inside stand-ins that allow
nothing else. So if a run comes through, it would have gone alike with its names permuted and its bags reordered.

States that differ only so get one description, from `labelling`. A draw need then try only one of the names that the
state cannot tell apart. `hopes` says which draws and containers are still taken for such.
"""
