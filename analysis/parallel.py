"""Long work in pieces: here, on every core, or on a Ray cluster."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeVar

from bots.model import Model
from bots.registry import all_models, register
from games.errors import InputError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

WORTH_WORKERS = 5.0  # seconds of work left; starting workers takes a second or two
WORTH_A_BAR = 0.5


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    *,
    label: str,
    workers: int | None = None,
    ray: str | None = None,
) -> list[Outcome]:
    """`function` of each task, in order.

    By default tasks run in this process until those left look long enough to repay starting a worker
    on every core. A task must carry its own seed: then its outcome is the same wherever it runs.
    """
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    tasks = list(tasks)
    outcomes: list[Outcome] = []
    began = time.perf_counter()
    with _progress(label, len(tasks)) as advance:
        while len(outcomes) < len(tasks) and not ray and (workers or 1) == 1:
            left, spent = len(tasks) - len(outcomes), time.perf_counter() - began
            # Too few timings are noise, and the first includes every cache's filling.
            sure = spent > WORTH_A_BAR and outcomes and left > 1
            if workers is None and sure and spent / len(outcomes) * left > WORTH_WORKERS:
                break
            outcomes.append(function(tasks[len(outcomes)]))
            advance()
        if len(outcomes) < len(tasks):
            with closing(_spread(function, tasks[len(outcomes) :], workers, ray)) as arriving:
                for outcome in arriving:
                    outcomes.append(outcome)
                    advance()
    return outcomes


def _spread(
    function: Callable[[Any], Any], tasks: Sequence[Any], workers: int | None, ray: str | None
) -> Any:
    from joblib import Parallel, delayed, parallel_config

    # Workers import the built-in models themselves; a researcher's own travel with the work.
    own = [m for m in all_models().values() if not type(m).__module__.startswith("bots.models.")]
    work = delayed(partial(_with_models, list(all_models().values()) if own else [], function))
    with ExitStack() as stack:
        if ray:
            stack.enter_context(_cluster(ray))
        stack.enter_context(parallel_config("ray" if ray else "loky", n_jobs=workers or -1))
        yield from Parallel(return_as="list" if ray else "generator")(map(work, tasks))


def _with_models(models: list[Model], function: Callable[[Task], Outcome], task: Task) -> Outcome:
    all_models()
    for model in models:
        register(model)
    return function(task)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        import ray
        from ray.util.joblib import register_ray
    except ImportError:
        raise InputError("A Ray cluster needs Ray: install bgtlab with its extra 'ray'.") from None
    register_ray()
    ray.init(address=address, ignore_reinit_error=True)
    yield


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal's standard error, which goes when the work ends."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = total < 2 or not (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))
