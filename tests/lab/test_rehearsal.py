import pytest

from games.catalog import BUILT_IN

SHORT = {"trust_game": "sequences=4", "patent_race": "periods=5", "cdg": "groups=2"}


@pytest.mark.parametrize("design", BUILT_IN)
def test_a_pilot_gives_the_same_decisions_with_and_without_the_server(design, cli, tmp_path):
    options = ["--sessions", 2, "--seed", 11, "--set", SHORT.get(design, "periods=3")]
    if design == "cdg":
        options += ["--agents", "ewa:phi=0.7,seats=3"]
    for name, more in (("direct", []), ("served", ["--through-server"])):
        status, _, errors = cli("pilot", design, "--out", tmp_path / name, *options, *more)
        assert status == 0, errors
    direct, served = ((tmp_path / n / "decisions.csv").read_bytes() for n in ("direct", "served"))
    assert direct == served
    assert cli("verify", tmp_path / "served")[0] == 0
