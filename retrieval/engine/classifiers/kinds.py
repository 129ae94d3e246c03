"""Each kind of classifier: how it is fitted, and how its arrays score new inputs.

Inputs are (items, features), about 1 long. Targets and scores are (items, classes); an item may
be in several classes or in none.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC

from retrieval.engine.arrays import Floats, Ints, softmax, squared_distances, unit
from retrieval.engine.classifiers import multilevel

Arrays = Mapping[str, np.ndarray]
Kernel = Callable[[Floats, Floats], Floats]

RIDGE = 0.3
PENALTY = 10


@dataclass(frozen=True)
class Kind:
    label: str
    fit: Callable[[Floats, Floats], Arrays]
    score: Callable[[Arrays, Floats], Floats]


def squared_cosine(first: Floats, second: Floats) -> Floats:
    """Zero between unrelated items, so one that is like no labelled item scores zero."""
    return np.asarray((unit(first) @ unit(second).T).clip(0) ** 2)


def _fit_ridge(inputs: Floats, targets: Floats) -> Arrays:
    gram = squared_cosine(inputs, inputs) + RIDGE * np.eye(len(inputs), dtype=np.float32)
    return {"support": inputs, "weights": solve(gram, targets), "biases": np.zeros(1)}


def _fit_svm(kernel: Kernel, inputs: Floats, targets: Floats) -> Arrays:
    """One machine per class against the rest (Baharudin 2005, section 5.3)."""
    gram = kernel(inputs, inputs).astype(float)
    weights, biases = np.zeros(targets.shape), np.zeros(targets.shape[1])
    for column, members in enumerate(targets.T > 0.5):
        if members.all() or not members.any():
            biases[column] = 1 if members.any() else -1
            continue
        machine = SVC(C=PENALTY, kernel="precomputed").fit(gram, members)
        weights[machine.support_, column] = machine.dual_coef_[0]
        biases[column] = machine.intercept_[0]
    used = weights.any(axis=1)
    return {"support": inputs[used], "weights": weights[used] / 2, "biases": (biases + 1) / 2}


def _score_kernel(kernel: Kernel, arrays: Arrays, inputs: Floats) -> Floats:
    return np.asarray(kernel(inputs, arrays["support"]) @ arrays["weights"] + arrays["biases"])


def _svm(label: str, kernel: Kernel) -> Kind:
    return Kind(label, partial(_fit_svm, kernel), partial(_score_kernel, kernel))


def _fit_backprop(inputs: Floats, targets: Floats) -> Arrays:
    """16 tanh units and one linear output per class (Baharudin 2005, section 5.6.1).

    scikit-learn has no scaled conjugate gradient, so this trains by L-BFGS.
    """
    net = MLPRegressor(
        hidden_layer_sizes=16,
        activation="tanh",
        solver="lbfgs",
        alpha=0.05,
        max_iter=300,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net.fit(inputs, targets)
    return dict(
        zip(
            ("hidden", "weights", "hidden_biases", "biases"),
            [*net.coefs_, *net.intercepts_],
            strict=True,
        )
    )


def _score_backprop(arrays: Arrays, inputs: Floats) -> Floats:
    hidden = np.tanh(inputs @ arrays["hidden"] + arrays["hidden_biases"])
    return np.asarray(hidden @ arrays["weights"] + arrays["biases"])


def _one_class_each(inputs: Floats, targets: Floats) -> tuple[Floats, Ints]:
    """An item is repeated for each of its classes; one in none gets a class after the last."""
    members = targets > 0.5
    rows, classes = np.nonzero(np.column_stack([members, ~members.any(axis=1)]))
    return inputs[rows], classes


def _spread(scores: Floats, arrays: Arrays) -> Floats:
    """From one column per class that training saw to one per class asked for."""
    return np.asarray(scores @ (arrays["seen"][:, None] == np.arange(arrays["count"])))


def _fit_logistic(inputs: Floats, targets: Floats) -> Arrays:
    model = LogisticRegression(C=PENALTY, class_weight="balanced", max_iter=500)
    model.fit(*_one_class_each(inputs, targets))
    # With two classes scikit-learn keeps only the second's logit.
    missing = len(model.classes_) - len(model.intercept_)
    return {
        "weights": np.pad(model.coef_.T, ((0, 0), (missing, 0))),
        "biases": np.pad(model.intercept_, (missing, 0)),
        "seen": model.classes_,
        "count": np.array(targets.shape[1]),
    }


def _score_logistic(arrays: Arrays, inputs: Floats) -> Floats:
    return _spread(softmax(inputs @ arrays["weights"] + arrays["biases"]), arrays)


def _fit_multilevel(inputs: Floats, targets: Floats) -> Arrays:
    net = multilevel.MultiLevelNetwork().fit(*_one_class_each(inputs, targets))
    layers = {f"layer{number}": layer for number, layer in enumerate(net.layers_)}
    known = {"mean": net.mean_, "deviation": net.deviation_, "seen": net.classes_}
    return layers | known | {"count": np.array(targets.shape[1])}


def _score_multilevel(arrays: Arrays, inputs: Floats) -> Floats:
    layers, levels = [arrays[f"layer{number}"] for number in range(4)], len(arrays["seen"])
    normal = multilevel.three_sigma(inputs, arrays["mean"], arrays["deviation"])
    outputs = multilevel.forward(layers, normal, levels)[1]
    return _spread((1 - np.abs(outputs[:, None] - np.arange(levels))).clip(0), arrays)


KINDS = {
    "ridge": Kind("Kernel ridge", _fit_ridge, partial(_score_kernel, squared_cosine)),
    "logistic": Kind("Logistic regression", _fit_logistic, _score_logistic),
    "svm_linear": _svm("SVM, linear", lambda a, b: a @ b.T),
    "svm_polynomial": _svm("SVM, polynomial", lambda a, b: (a @ b.T + 1) ** 3 / 8),
    "svm_rbf": _svm("SVM, RBF", lambda a, b: np.exp(-squared_distances(a, b))),
    "backprop": Kind("Back-propagation net", _fit_backprop, _score_backprop),
    "multilevel": Kind("Multi-level net", _fit_multilevel, _score_multilevel),
}
