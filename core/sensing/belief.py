"""What the acquired tiles say of themselves, and of the ground between them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..learning.features import Examples, FeatureSpace, Group
from ..learning.gaussian_process import GaussianProcess
from ..learning.kernel import Kernel
from ..learning.models import Learner
from ..linear import Projection
from ..planning.situation import Knowledge
from .metric import placed, tile_kernel
from .pool import Pool, Terrain

NUGGET = 0.05  # the part of a tile that its surroundings do not explain
SIDE_SCALE = 0.5  # of side information, where position has 1
LEAST_SHARE = 1e-3


class Belief:
    """Each part is fitted when it is first needed. Probabilities are (classes, sites)."""

    def __init__(self, pool: Pool, learner: Learner, seed: int) -> None:
        self.pool, self._learner, self._seed = pool, learner, seed
        self.vectors = placed(pool.features, pool.terrain.positions[:, pool.acquired])
        self._classes, self._labels = np.unique(
            pool.classes[pool.acquired[pool.is_labelled]], return_inverse=True
        )

    @cached_property
    def knowledge(self) -> Knowledge:
        labelled = self.vectors[:, self.pool.is_labelled]
        examples = Examples(labelled, self._labels, np.arange(len(self._labels)))
        space = FeatureSpace((Group(len(self.pool.features)), Group(2)), True, self.vectors)
        return Knowledge(
            space, examples, self._learner, self._seed, lambda _: tile_kernel(self.pool.features)
        )

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """The model's, for `placed` vectors. With one class among the labels, all is that."""
        shares = np.zeros((max(self.pool.class_count, 2), vectors.shape[1]), np.float32)
        if (classifier := self.knowledge.classifier) is not None:
            shares[self._classes] = classifier.probabilities(vectors)
        else:
            shares[self._classes if len(self._classes) else 0] = 1
        return shares

    @cached_property
    def of_acquired(self) -> np.ndarray:
        return self.probabilities(self.vectors)

    @cached_property
    def witnesses(self) -> np.ndarray:
        """The sites of which something is known: the acquired, then others that have a label."""
        labelled = np.flatnonzero(self.pool.classes >= 0)
        return np.append(self.pool.acquired, np.setdiff1d(labelled, self.pool.acquired))

    @cached_property
    def testimony(self) -> np.ndarray:
        """The witnesses' probabilities: their label where they have one, or else the model's."""
        classes = self.pool.classes[self.witnesses]
        shares = np.pad(self.of_acquired, ((0, 0), (0, len(classes) - len(self.pool.acquired))))
        return np.where(classes >= 0, classes == np.arange(len(shares))[:, None], shares)

    @cached_property
    def ground(self) -> GaussianProcess:
        """Kriging with a linear variogram, over `ground_vectors`."""
        known = ground_vectors(self.pool.terrain.at(self.witnesses))
        kernel = Kernel(Projection.about(np.zeros(len(known)), np.eye(len(known))), NUGGET)
        count = len(self.witnesses)
        examples = Examples(known, np.zeros(count, int), np.arange(count))
        return GaussianProcess(kernel, examples, np.random.default_rng(self._seed))

    def kriged(self, values: np.ndarray) -> Callable[[Terrain], np.ndarray]:
        """(k, witnesses) values, interpolated to any place."""
        mean = values.mean(axis=1, keepdims=True)
        departure = self.ground.regression(values - mean)
        return lambda places: departure(ground_vectors(places)) + mean.astype(np.float32)

    def nearby(self, places: Terrain) -> np.ndarray:
        """The probabilities that the witnesses around a place suggest."""
        shares = np.maximum(self._kriged_testimony(places), LEAST_SHARE)
        return shares / shares.sum(axis=0)

    @cached_property
    def _kriged_testimony(self) -> Callable[[Terrain], np.ndarray]:
        return self.kriged(self.testimony)


def ground_vectors(terrain: Terrain) -> np.ndarray:
    return np.vstack([terrain.positions, SIDE_SCALE * terrain.side]).astype(np.float32)
