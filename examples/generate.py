"""Write the synthetic example files: `python examples/generate.py [FOLDER]`.

No row describes a real mouse, patient or user.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit


def mice(rng: np.random.Generator, n: int = 120) -> pl.DataFrame:
    """Heavy mice tend to be obese, unless they are also long."""
    length = rng.normal(95, 6, n)
    high_fat = rng.random(n) < 0.5
    fat = rng.normal(0, 4, n) + 3 * (high_fat - 0.5)
    weight = 30 + 0.5 * (length - 95) + fat
    obese = rng.random(n) < expit(0.7 * fat)
    return pl.DataFrame(
        {
            "weight": weight.round(1),
            "length": length.round().astype(int),
            "diet": np.where(high_fat, "high fat", "standard"),
            "obese": np.where(obese, "yes", "no"),
        }
    )


def markers(rng: np.random.Generator, n: int = 240) -> pl.DataFrame:
    """Two markers rise in sepsis and albumin falls. A few were not measured."""
    septic = rng.random(n) < 0.35
    shared = rng.normal(size=n)

    def severity(shift: float) -> np.ndarray:
        return shift * septic + 0.6 * shared + 0.8 * rng.normal(size=n)

    def with_gaps(values: np.ndarray, count: int) -> pl.Series:
        return pl.Series(values).scatter(np.sort(rng.choice(n, count, replace=False)), None)

    return pl.DataFrame(
        {
            "patient": [f"P{number:03}" for number in range(1, n + 1)],
            "age": rng.normal(62 + 4 * septic, 13).clip(18, 95).astype(int),
            "sex": rng.choice(["female", "male"], n),
            "procalcitonin": np.exp(severity(1.6) - 1).round(2),
            "crp": with_gaps(np.exp(3.8 + 0.6 * severity(1.0)).round(1), 4),
            "albumin": with_gaps((36 - 4.5 * severity(0.8)).round(1), 3),
            "outcome": np.where(septic, "sepsis", "no sepsis"),
        }
    )


def holdout(rng: np.random.Generator, n_users: int = 600) -> pl.DataFrame:
    """Several events for each user. One negative in four is kept, and so weighs 4."""
    user = np.repeat(np.arange(1, n_users + 1), rng.integers(4, 25, n_users))

    def signal(spread: float) -> np.ndarray:
        return spread * (
            0.6 * rng.normal(size=n_users)[user - 1] + 0.8 * rng.normal(size=len(user))
        )

    old = signal(1.2) - 2.6
    new = old + signal(0.6)
    label = rng.random(len(user)) < expit(new)
    events = pl.DataFrame(
        {
            "user": user,
            "label": label.astype(int),
            "old": expit(old).round(4),
            "new": expit(new).round(4),
            "weight": np.where(label, 1, 4),
        }
    )
    return events.filter(label | (rng.random(len(user)) < 0.25))


def cohort(rng: np.random.Generator, n: int = 400) -> pl.DataFrame:
    """Bilirubin and age hasten death. The young get transplants, and follow-up varies."""
    severity, age = rng.normal(size=n), rng.normal(52, 10, n)
    ends = {
        "died": rng.exponential(13 * np.exp(-1.1 * severity - 0.04 * (age - 52))),
        "transplant": rng.exponential(70 * np.exp(-0.5 * severity + 0.05 * (age - 52))),
        "alive": rng.uniform(1, 11, n),
    }
    times = np.array(list(ends.values()))
    return pl.DataFrame(
        {
            "age": age.astype(int),
            "bilirubin": np.exp(0.6 + 0.9 * severity + 0.3 * rng.normal(size=n)).round(1),
            "risk_5y": (1 - np.exp(-5 / 13 * np.exp(0.9 * severity))).round(3),
            "years": times.min(axis=0).round(2),
            "status": np.array(list(ends))[times.argmin(axis=0)],
        }
    )


def readings(rng: np.random.Generator, n_readers: int = 6, n: int = 120) -> pl.DataFrame:
    """Radiologists rate each case from 1 to 5, without and with an aid that helps some more."""
    cancer = np.arange(n) < 0.4 * n
    skill = rng.normal([[1.3], [1.75]], 0.2, (2, n_readers)) + rng.normal(0, 0.2, n_readers)
    look = 0.6 * rng.normal(size=n) + 0.5 * rng.normal(size=(n_readers, n))
    suspicion = skill[..., None] * cancer + look + 0.6 * rng.normal(size=(2, n_readers, n))
    modality, reader, case = np.indices(suspicion.shape).reshape(3, -1)
    return pl.DataFrame(
        {
            "reader": [f"R{at + 1}" for at in reader],
            "modality": np.array(["unaided", "aided"])[modality],
            "case": case + 1,
            "cancer": cancer[case].astype(int),
            "rating": 1 + np.digitize(suspicion.ravel(), [-0.2, 0.7, 1.3, 2.0]),
        }
    )


def risks(rng: np.random.Generator, n: int = 900) -> pl.DataFrame:
    """An overfitted model of age, and a sound one that adds a marker. One site has more events."""
    site = rng.choice(["east", "north", "west"], n)
    age, marker = rng.normal(60, 10, n), rng.normal(size=n)
    new = -1.9 + 0.08 * (age - 60) + 0.9 * marker
    return pl.DataFrame(
        {
            "site": site,
            "age": age.astype(int),
            "marker": (5 + marker).round(2),
            "old": expit(-1.9 + 0.14 * (age - 60)).round(4),
            "new": expit(new).round(4),
            "event": (rng.random(n) < expit(new + 0.5 * (site == "west"))).astype(int),
        }
    )


def clinic(rng: np.random.Generator, n: int = 900) -> pl.DataFrame:
    """Disease and two skewed markers all rise with age. Only the peptide responds to disease."""
    age, male = rng.uniform(35, 88, n).round(), rng.random(n) < 0.5
    disease = rng.random(n) < 1 / (1 + np.exp(1.1 - 0.08 * (age - 62)))
    peptide = 4.4 + 0.03 * (age - 62) - 0.3 * male + 0.7 * disease + rng.normal(0, 0.6, n)
    stiffness = 2.2 + 0.02 * (age - 62) + rng.normal(0, 0.2, n)
    return pl.DataFrame(
        {
            "disease": disease.astype(int),
            "age": age.astype(int),
            "sex": np.where(male, "M", "F"),
            "peptide": np.exp(peptide).round(1),
            "stiffness": np.exp(stiffness).round(2),
        }
    )


def photos(rng: np.random.Generator, n: int = 400) -> pl.DataFrame:
    """Animals that may share a photo. None shows an owl, and some were not checked for dogs."""
    shares = {"cat": 0.3, "dog": 0.4, "fox": 0.06, "owl": 0.0}
    seen = {name: (rng.random(n) < share).astype(int) for name, share in shares.items()}
    blur = rng.normal(size=n)
    scores = {
        f"p_{name}": expit(2 * each - 2 + 0.6 * blur + rng.normal(size=n)).round(3)
        for name, each in seen.items()
    }
    dog = pl.Series(seen["dog"]).scatter(np.sort(rng.choice(n, 12, replace=False)), None)
    return pl.DataFrame(seen | scores).with_columns(dog=dog)


def pets(rng: np.random.Generator, n: int = 300) -> pl.DataFrame:
    """One animal to a photo, with a model's probability of each."""
    names = np.array(["cat", "dog", "fox"])
    animal = rng.choice(names, n, p=[0.45, 0.4, 0.15])
    odds = np.exp(1.4 * (animal[:, None] == names) + rng.normal(size=(n, 3)))
    shares = (odds / odds.sum(axis=1, keepdims=True)).round(3)
    return pl.DataFrame({"animal": animal, **{f"p_{x}": shares[:, i] for i, x in enumerate(names)}})


def write(folder: Path) -> None:
    for seed, make in enumerate(
        (mice, markers, holdout, cohort, readings, risks, clinic, photos, pets), start=1
    ):
        make(np.random.default_rng(seed)).write_csv(folder / f"{make.__name__}.csv")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
