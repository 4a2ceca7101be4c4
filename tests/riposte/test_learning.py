import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.riposte.examples import tasks_of
from counterplay.riposte.fitting import Fit, Size, fit_step, score_task
from counterplay.riposte.model import forecast, stretch_of
from counterplay.tanks.bots.programs.riposte import Riposte, riposte_with
from counterplay.tanks.brain.riposte import style
from counterplay.tanks.brain.riposte.salvo import SHOTS
from counterplay.tanks.brain.riposte.weights import flatten, initial_weights, load_weights, unflatten
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.logged import Logger
from counterplay.tanks.play.match import play_logged
from counterplay.tanks.play.sides import Side

SIZE = Size(64, (128, 512, 64))


def sparring(**changes):
    return riposte_with(load_weights(), **{"effort": 4, "shields": False, "power": 2.0} | changes)


@pytest.mark.parametrize(("predictor", "salvo"), [("gun", "outgoing"), ("danger", "incoming")])
def test_jax_over_a_log_foretells_what_the_robot_did_in_play(predictor, salvo):
    import jax

    arenas = Arenas([[sparring()], [sparring()]], Conditions())
    logger = Logger(arenas, 3, 4)
    logger.play(4)
    log = logger.log(Conditions(), ["a", "b"])
    brain, task = arenas.variables_of(0)[0].brain[0], tasks_of(log, 0)[predictor]
    stretch = stretch_of(task, 0, len(task.queries), tuple(map(len, task.entries)))
    logs, unadapted = jax.jit(forecast, static_argnums=2)(
        load_weights()[predictor], stretch, predictor == "danger"
    )
    gaps = []
    for wave, played in zip(brain.scout[salvo].waves[:SHOTS], brain[predictor].forecasts, strict=False):
        for same in np.flatnonzero(abs(stretch.waves.features - wave.features).max(axis=1) < 1e-5):
            gaps.append([abs(played.learned - np.exp(one[same])).sum() / 2 for one in (logs, unadapted)])
    # Not 0: a log shows the enemy before the radar finds it, and the first bullets revise forecasts in play.
    adapted_gaps, unadapted_gaps = np.transpose(gaps)
    assert len(gaps) >= 10
    assert adapted_gaps.max() < (0.06 if predictor == "danger" else 0.01)
    assert adapted_gaps.mean() < unadapted_gaps.mean() / 3


def test_fitting_teaches_the_danger_predictor_a_gun_on_battles_it_has_not_seen():
    def task(seed):
        sides = [Side("a", [[sparring()]]), Side("b", [[sparring(aim=style.CIRCULAR)]])]
        return tasks_of(play_logged(sides, Conditions(), 3, seed)[0], 0)["danger"]

    def gain(fit):
        return score_task(fit.network(), "danger", unseen, SIZE).gain.mean()

    tasks, unseen, random = [task(0), task(1)], task(2), np.random.default_rng(0)
    fit = untrained = Fit.of(initial_weights()["danger"])
    for _ in range(60):
        fit, _ = fit_step(fit, "danger", tasks, random, 3e-3, SIZE)
    assert gain(fit) > gain(untrained) + 0.5


@pytest.mark.parametrize(
    ("name", "damage"),
    [("gun/first", lambda a: a[1:]), ("danger/output", lambda a: a * np.nan), ("gun/doubt", np.negative)],
)
def test_damaged_weights_are_refused_by_name(name, damage):
    tensors = flatten(load_weights())
    with pytest.raises(InputError, match=name):
        unflatten(tensors | {name: damage(tensors[name])})


def test_other_weights_share_the_compiled_robot():
    from counterplay.tanks.bots.build import build

    assert build(riposte_with(initial_weights(), effort=1)).compiled is build(Riposte).compiled
