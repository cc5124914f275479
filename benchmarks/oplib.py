"""The orienteering instances of OPLib, and their best known values."""

import csv
import re
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .scenes import DATA

FOLDER = DATA / "oplib"
RESCORED = {f"{name}-gen3-50" for name in ("a280", "rat99", "rat195", "tsp225")}  # after publishing


class Instance(NamedTuple):
    name: str
    distances: np.ndarray  # node 0 is the depot
    scores: np.ndarray
    budget: float
    best: float


def proven(most_nodes: int = 400) -> list[Instance]:
    with open(FOLDER / "best_known.csv") as file:
        return [
            _read(row["instance"], row["generation"], float(row["best_value"]))
            for row in csv.DictReader(file)
            if row["proven_optimal"] == "yes"
            and int(row["n"]) <= most_nodes
            and row["instance"] not in RESCORED
        ]


def _read(name, generation, best):
    text = (FOLDER / f"gen{generation}/{name}.oplib").read_text()
    header = dict(re.findall(r"(\w+)\s*:\s*(\S+)", text))
    sections = {
        title: np.array(body.split(), float)
        for title, body in re.findall(r"(\w+)_SECTION\s*([-+\d.e\s]+)", text)
    }
    scores = sections["NODE_SCORE"][1::2]
    if header["EDGE_WEIGHT_TYPE"] == "EXPLICIT":
        distances = np.zeros((len(scores), len(scores)))
        is_lower = header["EDGE_WEIGHT_FORMAT"] == "LOWER_DIAG_ROW"
        cells = np.tril_indices(len(scores)) if is_lower else np.triu_indices(len(scores), 1)
        distances[cells] = sections["EDGE_WEIGHT"]
        distances += distances.T
    else:
        points = sections["NODE_COORD"].reshape(-1, 3)[:, 1:]
        distances = DISTANCES[header["EDGE_WEIGHT_TYPE"]](points)
    np.fill_diagonal(distances, 0)
    return Instance(name, distances, scores, float(header["COST_LIMIT"]), best)


def _geographic(points):
    latitude, longitude = (3.141592 * (np.trunc(points) + 5 * np.fmod(points, 1) / 3) / 180).T
    q1 = np.cos(np.subtract.outer(longitude, longitude))
    q2, q3 = np.cos(np.subtract.outer(latitude, latitude)), np.cos(np.add.outer(latitude, latitude))
    return np.floor(6378.388 * np.arccos((((1 + q1) * q2 - (1 - q1) * q3) / 2).clip(-1, 1)) + 1)


DISTANCES = {
    "EUC_2D": lambda points: np.floor(cdist(points, points) + 0.5),
    "ATT": lambda points: np.ceil(np.sqrt(cdist(points, points, "sqeuclidean") / 10)),
    "GEO": _geographic,
}
