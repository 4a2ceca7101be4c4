"""The few numbers of Riposte's that are not learned from waves."""

from counterplay.core.records import Record

# How it aims, and how it weighs its enemy's waves. All but the first are for sparring partners.
BY_FORECAST, HEAD_ON, LINEAR, CIRCULAR, AT_RANDOM = range(5)


class Style(Record):
    adapts: bool  # whether the predictors learn during a battle
    shields: bool  # whether it tries to shoot down every bullet of a predictable gun
    effort: int  # routes tried in a turn
    aim: int
    dodge: int  # BY_FORECAST or AT_RANDOM
    power: float  # 0 to choose for the expected score
    discount: float  # of a wave's danger, for each turn until it arrives
    closeness_cost: float  # Costs are in hits taken.
    wall_cost: float
    crossfire_cost: float  # of standing in a teammate's line of fire
    furthest: float  # from its target, that it likes to be
    shadow_worth: float  # of the danger that a bullet's shadow removes, against the damage that it may do
    caution: float  # the share of danger that is spread evenly, against a forecast that is too sure
    tuning_rate: float  # of fine-tuning its forecast of movement within a battle


USUAL_STYLE = {
    "adapts": True,
    "shields": True,
    "effort": 60,
    "aim": BY_FORECAST,
    "dodge": BY_FORECAST,
    "power": 0.0,
    "discount": 0.975,
    "closeness_cost": 0.06,
    "wall_cost": 0.025,
    "crossfire_cost": 0.04,
    "furthest": 560.0,
    "shadow_worth": 1.7,
    "caution": 0.22,
    "tuning_rate": 0.12,
}
