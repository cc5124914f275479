"""The model seam: our Gaussian process, scikit-learn's classifiers, or the user's own."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from ..errors import TruthTrailError, look_up
from ..libraries import require
from ..linear import Projection
from .classifier import Classifier
from .features import POSITION, Examples, FeatureSpace
from .gaussian_process import GaussianProcess
from .kernel import scene_kernel


class Estimator(Protocol):
    """A user's own model, in scikit-learn's manner. A copy of it is fitted each time."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        """Learn from standardised (n, features) and (n,) classes that count from 0."""
        ...

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The (n, classes) probabilities. Several threads may call this at once."""
        ...


Learner = Callable[[FeatureSpace, Examples, np.random.Generator], Classifier]


def learner_for(model: str | Estimator) -> Learner:
    """The function that fits `model` to examples whose classes run from 0 without a gap."""
    if not isinstance(model, str):
        return partial(_fit_estimator, model)
    learner = look_up("MODEL", model, MODELS)
    if learner is not fit_gaussian_process:
        require("sklearn", f"The model {model!r}, unlike 'gp',")
    return learner


def fit_gaussian_process(
    space: FeatureSpace, examples: Examples, rng: np.random.Generator
) -> Classifier:
    return GaussianProcess(scene_kernel(space), examples, rng).classifier()


def fit_lda(space: FeatureSpace, examples: Examples, rng: np.random.Generator) -> Classifier:
    """Linear discriminant analysis, with Ledoit and Wolf's shrinkage of the pooled covariance."""
    from sklearn.covariance import ledoit_wolf_shrinkage
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    standardise = _standardiser(space, examples)
    table, classes = standardise(examples.features).T.astype(float), examples.classes
    means = np.array([table[classes == index].mean(axis=0) for index in np.unique(classes)])
    residuals = table - means[classes]
    spread, shrinkage = 1, 1.0  # one example of each class shows no spread, so one is assumed
    if np.abs(residuals).max() > 1e-6:
        spread, shrinkage = 0, ledoit_wolf_shrinkage(residuals, assume_centered=True)
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=float(np.clip(shrinkage, 0.01, 1)))
    # Giving every example twice changes no estimate, and lets a class have only one.
    lda.fit(np.vstack([table - spread, table + spread]), np.tile(classes, 2))
    return _linear(standardise, lda)


def fit_logistic(space: FeatureSpace, examples: Examples, rng: np.random.Generator) -> Classifier:
    from sklearn.linear_model import LogisticRegression

    standardise = _standardiser(space, examples)
    table = standardise(examples.features).T.astype(float)
    return _linear(standardise, LogisticRegression(max_iter=2000).fit(table, examples.classes))


def fit_forest(space: FeatureSpace, examples: Examples, rng: np.random.Generator) -> Classifier:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(100, random_state=int(rng.integers(2**31)))
    return _fit_estimator(forest, space, examples, rng)


MODELS: dict[str, Learner] = {
    "gp": fit_gaussian_process,
    "lda": fit_lda,
    "logistic": fit_logistic,
    "forest": fit_forest,
}


def _standardiser(space: FeatureSpace, examples: Examples) -> Projection:
    """Standardises features and drops position, along which trees would cut straight seams."""
    deviation = examples.features.std(axis=1, dtype=float)
    scaling = np.diag(1 / np.where(deviation > 1e-6, deviation, 1))
    centre = examples.features.mean(axis=1, dtype=float)
    return Projection.about(centre, scaling[: POSITION.start if space.has_position else None])


def _linear(standardise: Projection, fitted: Any) -> Classifier:
    """A fitted linear model as one product, far faster than its `predict_proba`."""
    slopes, intercepts = fitted.coef_, fitted.intercept_
    if len(slopes) == 1:  # two classes: the log-odds of the second
        slopes, intercepts = np.vstack([0 * slopes, slopes]), np.append(0, intercepts)
    scores = Projection.about(
        np.zeros(standardise.matrix.shape[1]),
        slopes @ standardise.matrix,
        slopes @ standardise.offset + intercepts,
    )
    return Classifier(len(slopes), scores)


def _fit_estimator(
    estimator: Estimator, space: FeatureSpace, examples: Examples, rng: np.random.Generator
) -> Classifier:
    standardise = _standardiser(space, examples)
    fitted = copy.deepcopy(estimator)
    fitted.fit(standardise(examples.features).T, examples.classes)
    count = examples.class_count
    return Classifier(count, standardise, _EstimatorHead(fitted, count))


@dataclass(frozen=True)
class _EstimatorHead:
    fitted: Estimator
    class_count: int

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        shares = np.asarray(self.fitted.predict_proba(np.ascontiguousarray(standardised.T)))
        shape = (standardised.shape[1], self.class_count)
        if shares.shape != shape or not np.isfinite(shares).all():
            raise TruthTrailError(
                f"{type(self.fitted).__name__}.predict_proba must give finite probabilities "
                f"of shape {shape}, one column for each class. It gave shape {shares.shape}."
            )
        return np.log(np.maximum(shares.T, 1e-30, order="C", dtype=np.float32))
