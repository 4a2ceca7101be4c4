import pytest

from counterplay import load_study, run_study

DODGER = """
from counterplay.tanks.bots import Robot


class Dodger(Robot):
    async def run(self):
        while True:
            await self.drive(100)
            await self.drive(-100)
"""

TINY = """
rounds = 200
seeds = 2

[settings]
opponents = ["Fire", "dodger.py"]
field = "600x600"
hidden_sizes = [8]
episodes_per_update = 40

[evaluation]
unseen = ["Crazy"]
adapt_rounds = 2
scored_rounds = 3
tactics_rounds = 2

[entries.PPO]

[entries.adaptive]
"""


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "dodger.py").write_text(DODGER)
    (folder / "tiny.toml").write_text(TINY)
    return folder / "tiny.toml"


@pytest.fixture(scope="session")
def finished(tiny_file):
    """The tiny study, run on a real worker process. Copy its folder before changing it."""
    return run_study(tiny_file, tiny_file.with_name("out"), workers=1)


@pytest.fixture
def study_from(tmp_path):
    def load(text, **changes):
        path = tmp_path / "study.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_study(path, **changes)

    return load
