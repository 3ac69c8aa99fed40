import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `bgtlab ...` in this process and return (exit status, output, errors)."""
    from bgtlab.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["bgtlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capsys.readouterr())

    return run
