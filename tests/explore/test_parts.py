"""The walks over a user's values see every part that can decide an answer."""

import random
from collections import defaultdict, deque
from dataclasses import dataclass, field
from fractions import Fraction
from types import ModuleType

import numpy as np
import pytest

import exactgames as eg
from exactgames.chain.parts import parts, walk
from exactgames.chain.strict_equality import likeness


def test_a_walk_meets_each_object_once_and_nearest_first():
    inner = ["deep"]
    outer = [inner, "near", inner]
    inner.append(outer)

    def inside(value):
        return parts(value) if type(value) is list else ()

    assert list(map(id, walk([outer], inside))) == list(map(id, [outer, inner, outer[1], inner[0]]))
    assert len(list(walk([outer], inside, most=1))) == 3
    assert len(list(walk([outer], inside, passed_over={str}))) == 2


def waiting(sides):
    return eg.InfiniteChain.from_rules(
        0, lambda n: {-1: Fraction(1, sides()), n + 1: 1 - Fraction(1, sides())}, until=lambda n: n < 0
    )


def in_a_class():
    class Rules:
        sides = 2

    return lambda: Rules.sides, lambda: setattr(Rules, "sides", 3)


def in_a_module():
    rules = ModuleType("rules_of_the_house")
    rules.sides = 2
    return lambda: rules.sides, lambda: setattr(rules, "sides", 3)


def in_a_key():
    rules = {"coin": 2}
    return lambda: rules.get("coin", 3), lambda: rules.update(die=rules.pop("coin"))


def in_a_long_array():
    sides = np.full(2000, 2)
    return lambda: int(sides[1000]), lambda: sides.put(1000, 3)


@pytest.mark.parametrize("setting", [in_a_class, in_a_module, in_a_key, in_a_long_array])
def test_a_setting_that_changes_under_an_infinite_chain_is_refused(setting):
    sides, change = setting()
    chain = waiting(sides)
    assert chain.length().pmf(3) == Fraction(1, 8)
    change()
    with pytest.raises(eg.RulesError, match="has changed since"):
        chain.length().pmf(500)


def test_looking_at_an_object_is_no_change():
    class Die:
        def __init__(self):
            self.sides = 2

    die = Die()
    chain = waiting(lambda: die.sides)
    assert vars(die) == {"sides": 2}
    assert chain.length().pmf(500) == Fraction(1, 2**500)


def test_what_a_dict_holds_beside_its_items_is_put_back():
    class Bag(dict):
        pass

    bag, made = Bag(), []
    bag.heads = []
    numbers = defaultdict(lambda: made.append(1) or len(made))

    def heads():
        for _ in range(2):
            if random.randint(0, 1):
                bag.heads.append(1)
        return len(bag.heads)

    assert eg.exact(heads).mean() == 1
    assert eg.exact(lambda: numbers[random.randint(1, 2)] + numbers[random.randint(1, 2)]).mean() == Fraction(5, 2)
    assert bag.heads == made == []


def test_deques_that_print_alike_are_told_apart():
    @dataclass(frozen=True)
    class Card:
        rank: int
        suit: str = field(compare=False, repr=False)

    spade, heart, other_spade = (likeness(deque([Card(1, suit)])) for suit in "SHS")
    assert spade == other_spade != heart
    assert likeness(deque([1], maxlen=1)) != likeness(deque([1]))
