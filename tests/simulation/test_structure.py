"""Large and endless games, whose structure must be seen to solve them, against their closed forms."""

import copy
import functools
import itertools
import json
import math
import pickle
import random
from collections import Counter, deque, namedtuple
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import sympy
from scipy import stats

import exactgames as eg
from exactgames.explore.programs.slots import Slots
from tests.simulation.enumeration import seeking_structure

Card = namedtuple("Card", "rank suit")


def new_deck():
    return [Card(rank, suit) for rank in range(2, 15) for suit in "CDHS"]


def none_alike(people, days):
    return Fraction(math.perm(days, people), days**people)


# Symmetry.


def all_differ(people):
    days = [random.randint(1, 365) for _ in range(people)]
    return len(set(days)) == len(days)


def test_birthdays():
    assert eg.exact(all_differ, 23).pmf(True) == none_alike(23, 365)


def test_one_day_is_singled_out_in_rare_games_only():
    def leap_day_is_last(people=8):
        seen = set()
        for _ in range(people):
            day = random.randrange(366)
            if day in seen and len(seen) == people - 1 and day == 59:
                return True
            seen.add(day)
        return False

    assert eg.exact(leap_day_is_last).pmf(True) == none_alike(7, 366) * Fraction(7, 366) / 366


def test_an_album_of_stickers():
    def new_album(size):
        return [0] * size

    def packets(size):
        album, bought = new_album(size), 0
        while 0 in album:
            album[random.randint(1, size) - 1] += 1
            bought += 1
        return bought

    assert eg.exact(packets, 30).mean() == 30 * sum(Fraction(1, k) for k in range(1, 31))


def test_a_full_house():
    def is_full_house():
        return sorted(Counter(card.rank for card in random.sample(new_deck(), 5)).values()) == [2, 3]

    assert eg.exact(is_full_house).pmf(True) == Fraction(3744, math.comb(52, 5))


# Late draws, and what is forgotten.


def test_cards_that_are_picked_and_removed():
    def aces(count):
        deck, found = new_deck(), 0
        for _ in range(count):
            card = random.choice(deck)
            deck.remove(card)
            found += card.rank == 14
        return found

    assert eg.exact(aces, 13).pmf(4) == Fraction(math.comb(48, 9), math.comb(52, 13))


def test_a_card_that_is_kept_in_an_attribute_and_never_read_again():
    class Table:
        def play(self):
            self.deck, self.turned = new_deck(), 0
            random.shuffle(self.deck)
            while True:
                self.last = self.deck.pop()
                self.turned += 1
                if self.last.rank == 14:
                    return self.turned

    assert eg.exact(lambda: Table().play()).mean() == Fraction(53, 5)


def test_cards_that_are_lists():
    def hearts():
        deck = list(map(list, new_deck()))
        random.shuffle(deck)
        return sum(card[1] == "H" for card in deck[:8])

    assert eg.exact(hearts).mean() == 2


def test_a_table_of_visits_of_which_one_is_returned():
    def visits_home(steps):
        at, visits = 0, [0] * 12
        for _ in range(steps):
            at = (at + random.choice([-1, 1])) % 12
            visits[at] += 1
        return visits[0]

    returns = (math.comb(n, k) / Fraction(2**n) for n in range(1, 41) for k in range(n + 1) if (2 * k - n) % 12 == 0)
    assert eg.exact(visits_home, 40).mean() == sum(returns)


def test_parts_of_a_result_that_is_too_large():
    def flips_to_ten_heads():
        flips = []
        while flips.count("H") < 10:
            flips.append(random.choice("HT"))
        return {"flips": flips, "count": len(flips)}

    with eg.limits(steps=10**7):
        result = eg.exact(flips_to_ten_heads)
    assert result.part("count").mean() == pickle.loads(pickle.dumps(result)).part("count").mean() == 20
    with pytest.raises(eg.LimitError, match=r"ask for part\('count'\)"):
        result.part("flips").mode()


# No bound.


def test_deuce():
    def tennis(p=Fraction(3, 5)):
        server = receiver = 0
        while max(server, receiver) < 4 or abs(server - receiver) < 2:
            if random.random() < p:
                server += 1
            else:
                receiver += 1
        return server > receiver, server + receiver

    result = eg.exact(tennis)
    assert (result.part(0).pmf(True), result.part(1).mean()) == (Fraction(29889, 40625), Fraction(52684, 8125))


def bets(purse, p, wall=None):
    count = 0
    while purse > 0 and purse != wall:
        purse += 1 if random.random() < p else -1
        count += 1
    return count


def test_ruin_with_no_cap():
    losing, winning = eg.exact(bets, 3, 0.4), eg.exact(bets, 3, 0.6)
    for law in losing, pickle.loads(pickle.dumps(losing)), copy.deepcopy(losing):
        assert (law.mean(), law.variance()) == (15, 360)
    assert (winning.never(), winning.given(lambda _: True).mean()) == (Fraction(19, 27), 15)


def test_a_far_wall_is_not_missed():
    fall = Fraction(2, 3) ** 2000
    assert eg.exact(bets, 3, 0.4, 2000).mean() == 15 - 10_000 * Fraction(19, 8) * fall / (1 - fall)


def test_a_drift_in_two_counters():
    def two_queues():
        left, right, turns = 2, 3, 0
        while left + right > 0:
            turns += 1
            if random.random() < 0.3:
                left, right = (left + 1, right) if random.randrange(2) else (left, right + 1)
            elif left > right:
                left -= 1
            else:
                right -= 1
        return turns

    mean = pickle.loads(pickle.dumps(eg.exact(two_queues))).mean()
    assert Fraction(25, 2) in mean and mean.high - mean.low < 1e-8


@pytest.mark.parametrize("mean", [Fraction(1, 10), Fraction(3, 2), 20])
def test_poisson_draws(mean):
    for play in lambda: np.random.poisson(float(mean)), lambda: stats.poisson.rvs(float(mean)):
        result = eg.exact(play, digits=30)
        for count in 0, 2, 7:
            chance = result.pmf(count)
            assert sympy.exp(-sympy.S(mean)) * sympy.S(mean) ** count / math.factorial(count) in chance
            assert chance.high - chance.low < 1e-30


def test_a_queue_with_poisson_arrivals():
    def busy_period():
        waiting, served = 1, 0
        while waiting > 0:
            waiting += np.random.poisson(0.25) - 1
            served += 1
        return served

    assert sympy.exp(sympy.Rational(-1, 4)) in eg.exact(busy_period).pmf(1)


def test_negative_binomial_draws():
    result = eg.exact(lambda: np.random.default_rng().negative_binomial(3, 0.25) >= 2)
    chance = result.pmf(False)
    assert Fraction(13, 256) in chance and chance.high - chance.low < 1e-10


def test_a_shuffled_array_is_read_card_by_card():
    def first_ace(in_place):
        deck = np.array([1] * 4 + [0] * 48)
        deck = (np.random.shuffle(deck), deck)[1] if in_place else np.random.permutation([1] * 4 + [0] * 48)
        return next(place for place, card in enumerate(deck) if card) + np.sum(deck[50:])

    assert eg.exact(first_ace, True).mean() == eg.exact(first_ace, False).mean() == Fraction(48, 5) + Fraction(2, 13)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.binomial(1, 0.5, 100),
        lambda: np.random.default_rng().random(100) < 0.5,
        lambda: np.random.choice(["H", "T"], size=100),
    ],
)
def test_an_array_of_draws_is_drawn_as_it_is_read(draw):
    def changes():
        flips = draw()
        return sum(1 for i in range(1, len(flips)) if flips[i] != flips[i - 1])

    assert eg.exact(changes).variance() == Fraction(99, 4)


def test_birthdays_that_are_compared_in_pairs():
    def shares_a_day(people):
        days = [random.randint(1, 365) for _ in range(people)]
        return any(days[i] == days[j] for i in range(people) for j in range(i))

    assert eg.exact(shares_a_day, 23).pmf(False) == Fraction(math.perm(365, 23), 365**23)


def test_a_hand_that_is_sorted_or_split():
    def two_pairs_or_better():
        hand = random.sample([(rank, suit) for rank in range(6) for suit in "CDHS"], 4)
        hand.sort()
        return hand[0][0] == hand[1][0] and hand[2][0] == hand[3][0]

    def flush():
        deck = [f"{rank} of {suit}" for rank in range(13) for suit in ("Clubs", "Cups", "Coins", "Swords")]
        hand = random.sample(deck, 5)
        return len({card.split()[-1] for card in hand}) == 1

    assert eg.exact(two_pairs_or_better).pmf(True) == Fraction(15 * 36 + 6, math.comb(24, 4))
    assert eg.exact(flush).pmf(True) == Fraction(33, 16660)


# Keys, and the cures that a refusal offers.


def test_a_key_that_is_false_only_in_rare_games():
    def six_sixes():
        total = 0
        for _ in range(6):
            total += random.randint(1, 6)
        return total == 36

    with pytest.raises(eg.RulesError, match="key"):
        eg.exact(six_sixes, key=lambda total: 0)


def test_a_chains_key_that_is_false_in_one_state():
    def turn(seen, rng):
        seen |= {rng.randrange(10)}
        return "odd" if seen == {1, 3, 5, 7, 9} else seen

    def key(seen):
        return seen if seen == "odd" else frozenset(range(len(seen)))

    with pytest.raises(eg.RulesError, match="It is no symmetry"):
        eg.Chain.from_play(frozenset(), turn, until=lambda seen: seen == "odd" or len(seen) == 10, key=key)


def test_an_answer_says_when_it_rests_on_a_key():
    def turn(seen, rng):
        return seen | {rng.randrange(30)}

    with eg.limits(key_checks=1000), pytest.warns(eg.ExactGamesWarning, match="rests on the key"):
        chain = eg.Chain.from_play(
            frozenset(), turn, until=lambda seen: len(seen) == 30, key=lambda seen: frozenset(range(len(seen)))
        )
    assert chain.length().mean() == 30 * sum(Fraction(1, k) for k in range(1, 31))


def test_the_key_that_a_refusal_offers_is_a_cure():
    def high_total():
        rolls = deque()
        while len(rolls) < 12:
            rolls.append(random.choice(["1", "2", "10"]))
            if sum(map(int, rolls)) % 1000 == 999:
                break
        return sum(map(int, rolls))

    with eg.limits(steps=3 * 10**6):
        with pytest.raises(eg.LimitError, match=r"`rolls` in high_total(?s:.*)key=lambda rolls: sorted\(rolls\)"):
            eg.exact(high_total)
        with pytest.warns(eg.ExactGamesWarning, match="rests on the key"):
            assert eg.exact(high_total, key=lambda rolls: sorted(rolls)).mean() == 52


def test_a_key_that_would_be_no_cure_is_not_offered():
    def own_hats():
        hats = list(range(20))
        random.shuffle(hats)
        return sum(1 for i in range(20) if hats[i] == i)

    with pytest.raises(eg.LimitError, match="`hats` in own_hats") as refusal:
        eg.exact(own_hats)
    assert "key" not in str(refusal.value)


def test_an_estimate_after_a_refusal(run):
    Path("sim.py").write_text("import random\ndef play():\n    return random.expovariate(2), random.random() < 0.25\n")
    refused = run("solve", "sim.py:play")
    assert refused.exit_code == 2 and "--simulate 10000" in refused.stderr
    assert run("solve", "sim.py:play", "--simulate", "100").stdout.startswith("Estimated from 100 simulated games")
    document = json.loads(run("solve", "sim.py:play", "--simulate", "2000", "--format", "json").stdout)
    assert list(document) == ["estimated"]
    for name, value in ("part(0).mean", 0.5), ("part(1).pmf(True)", 0.25):
        figure = document["estimated"]["figures"][name]
        assert abs(figure["estimate"] - value) < 7 * figure["standard_error"] < 0.1


# Loops over growing lists, and subscripts.

RANKS = [*map(str, range(2, 11)), *"JQKA"]
WORTH = {rank: 11 if rank == "A" else min(place, 10) for place, rank in enumerate(RANKS, 2)}


def without_a_run(flips, length):
    """A sequence with no long run is a first face, and a composition into short parts."""
    ways = [1]
    for _ in range(flips):
        ways.append(sum(ways[1 - length :]))
    return Fraction(2 * ways[-1], 2**flips)


def streak_by_a_loop(count):
    flips = []
    for _ in range(count):
        if random.random() < 0.5:
            flips.append("H")
        else:
            flips.append("T")
    run, last = 0, None
    for flip in flips:
        run, last = run + 1 if flip == last else 1, flip
        if run == 5:
            return True
    return False


def streak_in_a_text(count):
    flips = "".join(random.choice("HT") for _ in range(count))
    return "HHHHH" in flips or "TTTTT" in flips


@pytest.mark.parametrize("play", [streak_by_a_loop, streak_in_a_text])
def test_a_streak_is_sought_after_all_the_flips(play):
    assert eg.exact(play, 40).pmf(False) == without_a_run(40, 5)


def test_the_dealer_values_a_list_of_cards():
    def value(hand):
        total = aces = 0
        for card in hand:
            total += WORTH[card]
            aces += card == "A"
        while total > 21 and aces:
            total, aces = total - 10, aces - 1
        return total

    def dealer():
        hand = []
        while value(hand) < 17:
            hand.append(random.choice(RANKS))
        return value(hand)

    def busts(hard, has_an_ace):
        if (total := hard + 10 * (has_an_ace and hard < 12)) >= 17:
            return Fraction(total > 21)
        return sum(busts(hard + min(card, 10), has_an_ace or card == 1) for card in range(1, 14)) / 13

    busts = functools.cache(busts)
    assert eg.exact(dealer).at_least(22) == busts(0, False)


def test_the_points_of_a_bridge_hand():
    def points():
        return sum({"A": 4, "K": 3}.get(rank, 0) for rank, _ in random.sample([*itertools.product(RANKS, "CDHS")], 13))

    law = eg.exact(points)
    assert (law.mean(), law.pmf(0)) == (7, Fraction(math.comb(44, 13), math.comb(52, 13)))


def test_a_deck_that_is_read_by_place():
    def has_adjacent_kings():
        deck = RANKS * 4
        random.shuffle(deck)
        return any(deck[place] == "K" and deck[place + 1] == "K" for place in range(51))

    assert eg.exact(has_adjacent_kings).pmf(False) == Fraction(math.comb(49, 4), math.comb(52, 4))


def test_the_counts_of_a_deck_stay_traced():
    def points():
        deck, total = new_deck(), 0
        random.shuffle(deck)
        for card in deck[:10]:
            total += 4 if card.rank == 14 else 3 if card.rank == 13 else 2 if card.rank == 12 else 0
        return total

    with mock.patch.object(Slots, "need", autospec=True, side_effect=Slots.need) as need:
        assert eg.exact(points).mean() == Fraction(90, 13)
    assert need.called and not any(call.kwargs.get("plainly") for call in need.call_args_list)


def test_one_pass_of_a_keyed_loop_keeps_to_the_limit():
    def longest_ring(size=12):
        gives_to, longest = list(range(size)), 0
        random.shuffle(gives_to)
        for first in range(size):
            at, length = gives_to[first], 1
            while at != first:
                at, length = gives_to[at], length + 1
            longest = max(longest, length)
        return longest <= size // 2

    with eg.limits(steps=1_000_000), pytest.raises(eg.LimitError, match="One pass of the loop"):
        eg.exact(longest_ring, key=lambda gives_to: sorted(gives_to))


def test_birthdays_that_are_sorted_and_compared_with_their_neighbours():
    def has_a_match(people):
        days = [random.randint(1, 365) for _ in range(people)]
        in_order = days[:]
        in_order.sort()
        return any(in_order[place] == in_order[place + 1] for place in range(people - 1))

    assert eg.exact(has_a_match, 30).pmf(False) == none_alike(30, 365)


def test_a_ball_is_read_at_a_random_place_and_then_deleted():
    def colours_drawn():
        urn, drawn = [*range(6)] * 8, []
        for _ in range(15):
            place = random.randint(1, len(urn)) - 1
            drawn.append(urn[place])
            del urn[place]
        return len(set(drawn))

    assert eg.exact(colours_drawn).mean() == 6 * (1 - Fraction(math.comb(40, 15), math.comb(48, 15)))


@pytest.mark.parametrize(
    ("reorder", "chance"),
    [(list.reverse, Fraction(1, 30)), (lambda urn: random.shuffle(urn), Fraction(1, 36)), (len, 0)],
)
def test_an_urn_is_reordered_before_the_place_is_deleted(reorder, chance):
    def is_drawn_twice():
        urn, drawn = [0] * 5 + [1], []
        for _ in range(2):
            place = random.randrange(len(urn))
            drawn.append(urn[place])
            reorder(urn)
            del urn[place]
        return drawn == [1, 1]

    with seeking_structure():
        assert eg.exact(is_drawn_twice).pmf(True) == chance


def test_undecided_draws_are_shuffled():
    def shuffled_flips():
        flips = [random.randint(0, 1) for _ in range(8)]
        random.shuffle(flips)
        return flips[0]

    with seeking_structure():
        assert eg.exact(shuffled_flips).mean() == Fraction(1, 2)


def test_only_some_numbers_of_a_draw_are_places_in_an_urn():
    def ball_or_nothing():
        urn = [*range(6)]
        roll = random.randint(1, 10)
        return urn.pop(roll - 5) if roll >= 5 else 0

    with seeking_structure():
        assert eg.exact(ball_or_nothing).mean() == Fraction(3, 2)
