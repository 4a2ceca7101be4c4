"""Reading the context in the memo."""

from counterplay.bandits.linear import places as at
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined


@inlined
def count_entries(state: State) -> int:
    return len(state.memo) >> int(state.work[at.IS_NAMED])


@inlined
def entry_at(state: State, place: int) -> tuple[int, float]:
    """A term of the context and its value. The term is -1 for a feature that the learner has not met."""
    memo, feature, value = state.memo, place, state.memo[place]
    if state.work[at.IS_NAMED]:
        feature, value = int(memo[place] + 0.5), memo[(len(memo) >> 1) + place]
    return (feature + 1 if 0 <= feature < state.work[at.FEATURES] else -1), value
