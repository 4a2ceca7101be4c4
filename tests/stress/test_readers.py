"""Fuzzing each reader: a damaged file is refused with an InputError, or else it can be used."""

import copy
import faulthandler
import gzip
import itertools
import json
import math
import random
import shutil
import signal
import sys
import time
import tomllib
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import counterplay
from counterplay import InputError, bandits, outguess
from counterplay.bandits import storage
from counterplay.study import folder as study_folder
from counterplay.study import outputs, running
from counterplay.study.examination import Opponents
from counterplay.training import folder as run_folder
from counterplay.training.report import write_report

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs a timer of processor time"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

HANG_SECONDS = 120
NUMBERS = [-1, 0, 1, 2, 11, 1000, 2**31, 2**63 - 1, -(2**63)]
NUMBERS += [0.5, 1e-320, 1e30, 1e308, -1e308, math.nan, math.inf]
VALUES = [*NUMBERS, 10**400, None, True, "", "x", "1", "\0", "\ud800", "x" * 5000, [], {}, [[]], {"x": 1}]


def mutated_bytes(chance, data):
    start = chance.randrange(len(data))
    end = chance.choice([start, start + 1, start + 8, len(data)])
    flipped = bytes([data[start] ^ 1 << chance.randrange(8)])
    middle = chance.choice([b"", flipped, flipped, chance.randbytes(8), data[start // 2 : start], b"9" * 20])
    return data[:start] + middle + data[end:]


def mutated_array(chance, array):
    flat = array.flatten()
    if flat.size and chance.random() < 0.7:
        place = chance.choice([chance.randrange(flat.size), slice(None)])
        with np.errstate(all="ignore"):
            flat[place] = np.array(chance.choice(NUMBERS)).astype(flat.dtype)
        return flat.reshape(array.shape)
    with np.errstate(all="ignore"):
        retyped = array.astype(chance.choice(["?", "u1", "i4", "i8", "f2", "f4", "f8"]))
    return chance.choice([flat, flat[:0], flat[1:], np.tile(flat, 2), array.T.copy(), array[None], retyped])


def mutated(chance, value):
    """A copy of JSON data, or of arrays by name, with one part dropped, repeated or changed."""
    if isinstance(value, np.ndarray):
        return mutated_array(chance, value)
    if isinstance(value, dict | list) and value and chance.random() < 0.95:
        keys, value = list(value) if isinstance(value, dict) else range(len(value)), copy.copy(value)
        nested = [key for key in keys if isinstance(value[key], dict | list)]
        key, other, act = chance.choice([*keys, *nested * 3]), chance.choice(keys), chance.random()
        if act < 0.08:
            del value[key]
        elif act < 0.12:
            value[key] = value[other]
        elif act < 0.16 and isinstance(value, list):
            value += [value[key]] * chance.choice([1, 20])
        elif act < 0.16:
            value[chance.choice(["x", "7", f"{key}x"])] = value[key]
        else:
            value[key] = mutated(chance, value[key])
        return value
    if type(value) in (int, float) and chance.random() < 0.7:
        return chance.choice([value + 1, value - 1, -value, value * 50, chance.choice(NUMBERS)])
    return chance.choice(VALUES)


def mutated_arrays(chance, arrays):
    changed = mutated(chance, arrays)
    return changed if changed and isinstance(changed, dict) and arrays.keys() & changed else {}


@pytest.fixture
def fuzz(thorough, first_seed, monkeypatch):
    """`fuzz(case, count)` calls `case(chance)` that often. A hang dumps the stack and ends the process."""
    swallowed = []  # Code called by its address can only print an error, such as an index out of range.
    monkeypatch.setattr(sys, "unraisablehook", swallowed.append)

    def run(case, count):
        outcomes, faults, end = Counter(), {}, time.process_time() + thorough
        for seed in itertools.count(first_seed):
            if time.process_time() > end if thorough else outcomes.total() == count:
                break
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                try:
                    case(random.Random(seed))
                finally:
                    while swallowed:
                        raise swallowed.pop().exc_value
                outcomes["used"] += 1
            except InputError:
                outcomes["refused"] += 1
            except Exception as error:
                outcomes["faults"] += 1
                frames = traceback.extract_tb(error.__traceback__)
                last = ([frame for frame in frames if "counterplay/" in frame.filename] or frames)[-1]
                place = f"{Path(last.filename).name}:{last.lineno} {type(error).__name__}"
                faults.setdefault(place, f"STRESS_SEED={seed} {place}: {error!s:.150}")
        print(dict(outcomes))
        if faults:
            pytest.fail("\n".join(faults.values()), pytrace=False)
        assert outcomes["used"] and outcomes["refused"]

    faulthandler.register(signal.SIGPROF, sys.__stderr__, chain=True)
    yield run
    signal.setitimer(signal.ITIMER_PROF, 0)
    faulthandler.unregister(signal.SIGPROF)


def test_traces(fuzz, tmp_path):
    samples = []
    for path in sorted((Path(__file__).parents[1] / "tanks/data/traces").glob("*.gz")):
        trace = json.loads(gzip.decompress(path.read_bytes()))
        samples.append(trace | {"turns": trace["turns"][:70], "decided_turn": 70})

    def case(chance):
        trace, kind = chance.choice(samples), chance.random()
        for _ in range(chance.randint(1, 3) if kind < 0.9 else 0):
            if chance.random() < 0.3:
                trace = mutated(chance, trace)
                break
            trace = trace | {"turns": mutated(chance, trace["turns"])}
        text = json.dumps(trace).encode()
        packed = gzip.compress(mutated_bytes(chance, text) if 0.9 < kind < 0.97 else text, 1)
        (tmp_path / "a.json.gz").write_bytes(mutated_bytes(chance, packed) if kind > 0.97 else packed)
        str(counterplay.verify(tmp_path / "a.json.gz").mismatch)

    fuzz(case, 150)


def load_mutated(chance, package, saved):
    """No change to the bytes may get past the checksum. Changes to the content have theirs recomputed."""
    if chance.random() < 0.2:
        learner = package.from_bytes(mutated_bytes(chance, saved))
        assert learner.to_bytes() == saved
        return learner
    description, tensors = storage.decode(saved)
    if chance.random() < 0.7:
        return package.from_bytes(storage.encode(description, mutated_arrays(chance, tensors)))
    tensors["description"] = np.frombuffer(json.dumps(mutated(chance, description)).encode(), np.uint8)
    return package.from_bytes(safetensors.numpy.save(tensors | {"checksum": storage._checksum(tensors)}))


def test_bandits(fuzz):
    def play(bandit, rounds):
        for number in range(rounds):
            extra, some = {}, bandit.arms[:2] if number % 3 == 0 else None
            if getattr(bandit, "experts", None):
                extra["advice"] = np.full((bandit.experts, bandit.arm_count), 1 / bandit.arm_count)
            if isinstance(bandit, bandits.ContextualExp3):
                extra["context"] = number % 2
            chances, decision = bandit.probabilities(some, **extra), bandit.choose(some, **extra)
            assert decision.arm in (some or chances)
            if number % 5:
                bandit.update(decision, bandit.reward_range[number % 2])
        return bandit

    arms, kinds = list(itertools.product("ab", range(3))), vars(bandits).values()
    own = {bandits.Exp4: {"experts": 2}, bandits.ContextualExp3: {"contexts": 2}}
    samples = [
        play(kind(arms, horizon, seed=0, max_delay=64, **own.get(kind, {})), 40).to_bytes()
        for kind in kinds
        if isinstance(kind, type) and issubclass(kind, bandits.Bandit) and kind is not bandits.Bandit
        for horizon in (None, 50)
    ]

    def case(chance):
        bandit = play(load_mutated(chance, bandits, chance.choice(samples)), 15)
        bandit.add_arm(("c", 0))
        bandit.remove_arm(bandit.arms[0])
        bandit.regret_bound(play(bandit, 5).rounds)
        bandit.to_bytes()

    fuzz(case, 1000)


def test_outguessers(fuzz):
    def play(player, rounds):
        for number in range(rounds):
            chances, decision = player.probabilities(), player.choose()
            assert decision.arm in chances
            if number % 5:
                player.observe(decision, number % 2)
        return player

    tables = np.eye(3), [[3, -1], [-2, 1], [0, 0.5], [1, 0]]
    samples = [play(outguess.Outguesser(table, seed=0), 60).to_bytes() for table in tables]

    def case(chance):
        player = play(load_mutated(chance, outguess, chance.choice(samples)), 15)
        player.loss_bound(player.rounds)
        player.to_bytes()

    fuzz(case, 400)


def test_runs(fuzz, tmp_path, thorough):
    def train(out, method, **options):
        small = {"team_size": 1, "field": "400x400", "hidden_sizes": [8], "episodes_per_update": 20}
        small |= {"opponents": "Fire Walls", "rounds": 60, "keep_policies": 3, "threads": 1}
        return counterplay.train(out=out, method=method, **small, **options)

    def stop_early(now):
        if now.episodes == 40:
            raise KeyboardInterrupt

    methods = ["ppo", "adaptive", "mwl-maml"] if thorough else ["adaptive"]
    for method in methods:
        with suppress(KeyboardInterrupt):
            train(tmp_path / method, method, progress=stop_early)

    def damage(chance, path):
        if chance.random() < 0.2:
            path.write_bytes(mutated_bytes(chance, path.read_bytes()))
        elif path.suffix == ".json":
            path.write_text(json.dumps(mutated(chance, json.loads(path.read_text()))))
        elif path.suffix == ".jsonl":
            lines = [json.loads(line) for line in path.read_text().splitlines()]
            lines[-1] = mutated(chance, lines[-1])
            folder = run_folder.RunFolder(path.parent)
            checkpoint = folder.checkpoint()
            size = path.write_text("".join(json.dumps(line) + "\n" for line in lines))
            folder.save(checkpoint._replace(metrics_size=size))
        else:
            arrays, header = run_folder._read_arrays(path)
            if chance.random() < 0.7:
                arrays = mutated_arrays(chance, arrays)
            else:
                header = mutated(chance, header)
            run_folder._write_arrays(path, arrays, **header if isinstance(header, dict) else {})

    def case(chance):
        method, out = chance.choice(methods), tmp_path / "damaged"
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(tmp_path / method, out)
        names = ["checkpoint.safetensors"] * 5 + ["settings.json"] * 3 + ["metrics.jsonl"] * 2
        damage(chance, out / chance.choice([*names, "versions.json", "policies/000000020.safetensors"]))
        if chance.random() < 0.5:
            assert train(out, method).rounds == 60
        run = counterplay.load_run(out)
        run.act(np.zeros(86)), run.folder.spec(), run.folder.parameters(20), run.metrics()
        evaluation = counterplay.evaluate(run, opponents="Fire", rounds=1, adapting=None, threads=1)
        json.dumps(evaluation.to_json(), allow_nan=False)
        if chance.random() < 0.1:
            write_report(run, evaluation)

    fuzz(case, 60)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return "1979-05-27" if value is None else repr(value) if type(value) is float else json.dumps(value)


def test_study_files(fuzz, tmp_path):
    text = Path(__file__).with_name("study.toml").read_text()
    sample = tomllib.loads(text)
    every_setting = counterplay.load_study("paper").entries[0].settings.model_dump(mode="json")

    def case(chance):
        extra = chance.choice(list(every_setting))
        content = sample | {"settings": {extra: mutated(chance, every_setting[extra])} | sample["settings"]}
        content = content if chance.random() < 0.3 else mutated(chance, sample)
        lines = [f"{key} = {as_toml(part)}" for key, part in content.items()] if type(content) is dict else []
        data = "\n".join(lines).encode() if chance.random() < 0.8 else mutated_bytes(chance, text.encode())
        (tmp_path / "a.toml").write_bytes(data)
        study = counterplay.load_study(tmp_path / "a.toml")
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        try:
            for job in running._jobs(study)[:2]:
                Opponents(job.settings, [*job.opponents, *job.unseen], {})
            with (folder := study_folder.StudyFolder(tmp_path / "out")).claimed(study):
                outputs.write_outputs(study, folder, [])
        except InputError as error:
            raise AssertionError(f"Named too late: {error}") from None

    fuzz(case, 200)


def test_study_folders(fuzz, study, tmp_path, monkeypatch):
    loaded, draw = counterplay.load_study(study), outputs.write_study_report
    out = shutil.copytree(study.with_name("out"), tmp_path / "out", ignore=shutil.ignore_patterns("runs"))
    whole = {path: path.read_bytes() for path in [out / "study.json", *sorted(out.glob("jobs/*/*"))]}

    def case(chance):
        for path, data in whole.items():
            path.write_bytes(data)
        path, kind = chance.choice(list(whole)), chance.random()
        stored = json.loads(whole[path])
        if kind < 0.1:
            path.write_bytes(mutated_bytes(chance, whole[path]))
        elif kind < 0.2:
            path.write_text(json.dumps(mutated(chance, stored)))
        else:
            study_folder._write(path, stored["kind"], mutated(chance, stored["content"]), None)
        # Drawing takes a second.
        monkeypatch.setattr(outputs, "write_study_report", draw if chance.random() < 0.05 else lambda *_: 0)
        counterplay.run_study(loaded, out)

    fuzz(case, 60)
