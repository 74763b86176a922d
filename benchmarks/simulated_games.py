"""Simulations in the usual styles, for `benchmarks.simulations`. `CASES` has each call, a question and its answer."""

import random
from dataclasses import dataclass

LADDERS = {3: 22, 5: 8, 11: 26, 17: 4, 19: 7, 20: 29, 21: 9, 27: 1}


def three_of_four() -> int:
    return sum(sorted(random.randint(1, 6) for _ in range(4))[1:])


def sixes_aside(dice: int) -> int:
    rolls = 0
    while dice:
        dice = len([die for die in range(dice) if random.randint(1, 6) != 6])
        rolls += 1
    return rolls


def ruin(purse: int, goal: int) -> tuple[bool, int]:
    bets = 0
    while 0 < purse < goal:
        purse += 1 if random.random() < 0.5 else -1
        bets += 1
    return purse > 0, bets


def wait_for(pattern: str) -> int:
    flips = ""
    while not flips.endswith(pattern):
        flips += random.choice("HT")
    return len(flips)


def first_king() -> int:
    deck = ["king" if card < 4 else "other" for card in range(52)]
    random.shuffle(deck)
    return next(place for place, card in enumerate(deck, 1) if card == "king")


def stickers(kinds: int) -> int:
    album: set[int] = set()
    bought = 0
    while len(album) < kinds:
        album.add(random.randrange(kinds))
        bought += 1
    return bought


@dataclass
class Token:
    square: int = 0

    def has_won(self) -> bool:
        self.square += random.randint(1, 6)
        self.square = LADDERS.get(self.square, self.square)
        return self.square >= 30


def race() -> int:
    tokens = [Token(), Token()]
    while True:
        for seat, token in enumerate(tokens):
            if token.has_won():
                return seat


def skirmish(red: int, blue: int) -> bool:
    while red and blue:
        hands = [sorted((random.randint(1, 6) for _ in range(n)), reverse=True) for n in (min(red, 3), min(blue, 2))]
        losses = [high > low for high, low in zip(*hands)]
        red, blue = red - losses.count(False), blue - losses.count(True)
    return red > 0


CASES = [
    ("three_of_four", "mean()", "15869/1296"),
    ("sixes_aside, 3", "mean()", "10566/1001"),
    ("sixes_aside, 30", "mean()", "22.411765"),
    ("ruin, 20, 50", "part(1).mean()", "600"),
    ("wait_for, 'HTHTH'", "mean()", "42"),
    ("first_king", "mean()", "53/5"),
    ("stickers, 6", "mean()", "147/10"),
    ("stickers, 50", "mean()", "224.960267"),
    ("race", "never()", "0"),
    ("skirmish, 10, 10", "pmf(True)", "0.567593"),
]
