"""Cross-validation that never has one patch on both sides."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..progress import Monitor
from .features import Examples, FeatureSpace
from .models import Learner

FOLDS = 5


def held_out_classes(
    learner: Learner,
    space: FeatureSpace,
    examples: Examples,
    rng: np.random.Generator,
    monitor: Monitor,
) -> np.ndarray | None:
    """Each example's class as predicted from the other folds, or None if they hold one class."""
    folds = deal_folds(examples, rng)
    predicted = np.empty(len(examples), int)
    for fold in np.unique(folds):
        monitor.advance(fold / FOLDS)
        rest = examples[folds != fold]
        present, renumbered = np.unique(rest.classes, return_inverse=True)
        if len(present) < 2:
            return None
        classifier = learner(space, replace(rest, classes=renumbered), rng)
        shares = classifier.probabilities(examples.features[:, folds == fold])
        predicted[folds == fold] = present[shares.argmax(axis=0)]
    return predicted


def deal_folds(examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """Each example's fold. Whole patches are dealt out, class by class."""
    _, firsts, patch_of = np.unique(examples.patches, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(firsts)), examples.classes[firsts]))
    return (np.argsort(order) % FOLDS)[patch_of]


def accuracy(predicted: np.ndarray, examples: Examples) -> float:
    """The share that is right, with one vote for each patch however large it is."""
    return float(np.average(predicted == examples.classes, weights=1 / examples.patch_sizes))
