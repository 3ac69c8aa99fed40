"""Sections on how the numbers were made, and how to make them again."""

import hashlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from platform import python_version

import pandas as pd

from analysis.comparison.measures import hides_subjects
from analysis.dataset import Dataset
from analysis.panel import SUBJECT
from analysis.printing import options_in_use
from analysis.reading.folder import decisions_file
from analysis.reporting.document import Bullets, Facts, Item
from analysis.reporting.references import OTREE, cited_in
from analysis.reporting.study import Study
from analysis.tables import Table, csv_text
from games.data_folder import checksum
from games.manifest import MANIFEST, PACKAGES, read_manifest

MOST_SEEDS = 12


def is_simulated(data: Dataset) -> bool:
    """A pilot through the server has people's rows too, but `load` names it for what it is."""
    return data.name.endswith("(simulated)") or not (data.decisions["source"] == "human").any()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def sample(data: Dataset) -> str:
    scored = data.decisions[data.decisions["scored"]]
    subjects, groups, sessions = (len(scored[SUBJECT[:n]].drop_duplicates()) for n in (3, 2, 1))
    if hides_subjects(data):
        return f"{counted(len(scored), 'scored decision')} in {scored['game'].nunique():,} games"
    who = "simulated subject" if is_simulated(data) else "subject"
    return (
        f"{counted(len(scored), 'scored decision')} by {counted(subjects, who)} in "
        f"{counted(groups, 'group')} and {counted(sessions, 'session')}"
    )


def methods(study: Study) -> Iterator[Item]:
    text = " ".join(_sentences(study))
    yield text
    models = pd.DataFrame(
        {
            "model": model.name,
            "summary": model.summary,
            "options": options_in_use(model),
            "source": model.source,
        }
        for model, _, _ in study.entrants.values()
    )
    yield Table("models", "The models", models, {name: (name.title(), "") for name in models})
    duty = (
        f"If the sessions ran on bgtlab, they ran on oTree, whose licence requires that any "
        f"publication of the results cites {OTREE}."
    )
    yield duty
    yield Bullets(cited_in(" ".join([text, duty, *models["source"]])))


def _sentences(study: Study) -> Iterator[str]:
    data, design, comparison = study.data, study.data.design, study.comparison
    source = f", after {design.source}" if design.source else ""
    yield f"The data are {sample(data)}, under the design “{design.title or design.name}”{source}."
    if len(study.treatments) > 1:
        yield f"Its {len(study.treatments)} treatments are pooled, and share every parameter."
    if is_simulated(data):
        yield "They are simulated: no person made these choices."
    elif (data.decisions["source"] != "human").any():
        yield "Only people's own choices are scored; all other play counts as history."
    yield (
        "Models were fitted by maximum likelihood from several starts, with bgtlab "
        f"{version('bgtlab')}, and compared on the same decisions as in Camerer, Ho and Chong "
        "(2004)."
    )
    yield comparison.method
    yield (
        "A hit is a choice of the model's likeliest action, and counts 1/k among k tied ones. "
        "MSD is the squared difference between probability and choice, averaged over actions and "
        "decisions."
    )
    if len(comparison.pairs) and comparison.clusters > 1:
        yield (
            "Held-out log-likelihoods are compared as in Vuong (1989) and hits as in McNemar "
            f"(1947), with variances clustered by {comparison.clustered_by} and p-values from "
            f"t({comparison.clusters - 1}), which take the fitted parameters as given and are not "
            "adjusted for the number of comparisons."
        )
    if comparison.table["value_points"].notna().any():
        yield (
            "Economic value is the gain from a best response to the model's forecast of the "
            "others, paid against what they did, over held-out decisions from period 2 on."
        )
    for fitted in list(study.fits.values())[:1]:
        how = "sandwich" if fitted.draws is None else "bootstrap"
        yield (
            f"The estimates use all scored decisions, with {how} standard errors clustered by "
            f"{fitted.cluster_unit}, a small-sample factor and t({fitted.freedom}) intervals, or "
            "profile-likelihood intervals near a bound."
        )


def provenance(given: object, data: Dataset, command: str, seed: int) -> Iterator[Item]:
    versions = {name: version(name) for name in (*PACKAGES, "matplotlib")}
    facts = Facts(
        Command=command, Seed=str(seed), Versions=_listed(versions | {"python": python_version()})
    )
    if isinstance(given, Path):
        file = decisions_file(given) if given.is_dir() else given
        facts |= {"Data": file.name, "SHA-256": checksum(file)}
    else:
        choices = csv_text(data.decisions[[*SUBJECT, "game", "period", "role", "choice", "source"]])
        facts |= {"Data": "in memory", "SHA-256": hashlib.sha256(choices.encode()).hexdigest()}
    if isinstance(given, Path) and given.is_dir():
        manifest = read_manifest(given)
        if (written := manifest.files.get(file.name)) is not None:
            same = written.sha256 == facts["SHA-256"]
            facts["Data"] += f", {'unchanged' if same else 'CHANGED'} since {MANIFEST} was written"
        sessions = pd.to_numeric(data.decisions["session"].drop_duplicates(), errors="coerce")
        seeds = list(
            dict.fromkeys(
                str(run.seed)
                for run in manifest.runs
                if (sessions - run.first_session).between(0, run.sessions - 1).any()
            )
        )
        more = f", and more in {MANIFEST}" * (len(seeds) > MOST_SEEDS)
        facts["Seeds of play"] = ", ".join(seeds[:MOST_SEEDS]) + more
        facts["Data written by"] = _listed(manifest.versions)
    yield facts


def _listed(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in versions.items())
