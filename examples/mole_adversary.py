"""A mole of your own: counterplay moles --adversary examples/mole_adversary.py --player exp3,history"""


def hide(strikes, holes, random):
    """Lightning never strikes twice, it believes, so it mostly moves to where the hammer just was."""
    if strikes and random.random() < 0.8:
        return strikes[-1]
    return random.integers(holes)
