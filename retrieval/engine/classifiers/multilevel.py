"""The multi-level neural network (Sadek et al., section 3), as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.classifiers.staircase import forward, three_sigma


def loss_and_gradients(
    layers: list[Floats], inputs: Floats, targets: Ints, levels: int, decay: float
) -> tuple[float, list[Floats]]:
    """Half the mean squared error plus weight decay, and its gradient for each of `layers`."""
    hidden, outputs, slopes = forward(layers, inputs, levels)
    at_output = (outputs - targets) * slopes / len(inputs)
    at_hidden = np.outer(at_output, layers[2]) * hidden * (1 - hidden)
    penalty = decay * ((layers[0] ** 2).sum() + (layers[2] ** 2).sum())
    return float(np.mean((outputs - targets) ** 2) + penalty) / 2, [
        (inputs - 0.5).T @ at_hidden + decay * layers[0],
        at_hidden.sum(axis=0),
        (hidden - 0.5).T @ at_output + decay * layers[2],
        at_output.sum(keepdims=True),
    ]


class MultiLevelNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One sigmoid layer, and a single output whose level is the class.

    Trained by full-batch gradient descent with Adam's step sizes.
    """

    def __init__(
        self,
        hidden_units: int = 32,
        epochs: int = 600,
        learning_rate: float = 0.05,
        decay: float = 1e-4,
        random_state: int | None = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.decay = decay
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        self.mean_ = values.mean(axis=0)
        self.deviation_ = np.maximum(values.std(axis=0), 1e-9)
        inputs = three_sigma(values, self.mean_, self.deviation_)
        random, width = check_random_state(self.random_state), inputs.shape[1]
        self.layers_ = [
            random.normal(0, 6 / np.sqrt(width), (width, self.hidden_units)),
            np.zeros(self.hidden_units),
            random.normal(0, 0.3, self.hidden_units),
            np.zeros(1),
        ]
        moments = [np.zeros((2, *layer.shape)) for layer in self.layers_]
        for epoch in range(1, self.epochs + 1):
            _, gradients = loss_and_gradients(
                self.layers_, inputs, targets, len(self.classes_), self.decay
            )
            rate = self.learning_rate * np.sqrt(1 - 0.99**epoch) / (1 - 0.9**epoch)
            for layer, (mean, square), gradient in zip(
                self.layers_, moments, gradients, strict=True
            ):
                mean[:] += 0.1 * (gradient - mean)
                square[:] += 0.01 * (gradient**2 - square)
                layer[:] -= rate * mean / (np.sqrt(square) + 1e-8)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:  # noqa: N803
        check_is_fitted(self)
        inputs = three_sigma(validate_data(self, X, reset=False), self.mean_, self.deviation_)
        outputs = forward(self.layers_, inputs, len(self.classes_))[1]
        return np.asarray(self.classes_[np.rint(outputs).astype(int)])
