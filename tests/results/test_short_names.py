import random

from aspecta.results.display import short_names


def test_the_part_that_differs_stays():
    prizes = ["Pop Vocal Album", "Pop Duo", "Rock Album"]
    names = [
        f"{relation} / award = Grammy Award for Best {prize}"
        for relation in ("award nominations", "honours that were won")
        for prize in prizes
    ]
    short = short_names([*names, "female"], 32)
    assert len(set(short)) == 7
    assert short[-1] == "female"
    assert all(prize in name for prize, name in zip(prizes * 2, short, strict=False))


def test_names_with_no_spaces_stay_apart():
    names = [f"{'a' * 60}{number}{'z' * 60}" for number in range(5)]
    assert len(set(short_names(names, 20))) == 5


def test_no_name_is_longer_than_the_width():
    draw = random.Random(0)
    for width in range(1, 40):
        names = ["".join(draw.choices("ab /=\nש", k=draw.randrange(60))) for _ in range(20)]
        for name, short in zip(names, short_names(names, width), strict=True):
            assert len(short) <= width
            assert short == name or len(name) > width
