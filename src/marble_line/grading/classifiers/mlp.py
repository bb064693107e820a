"""The multilayer perceptron of Martínez-Alajarín et al., with its adaptive learning rate."""

from typing import Any

import numba
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

RATE_UP = 1.05
RATE_DOWN = 0.7
MAX_ERROR_GROWTH = 1.04

_LEAST_OUTPUT = 1e-3


class AdaptiveRateMLP(ClassifierMixin, BaseEstimator):
    """One tanh layer and a linear output per grade, taught by batch gradient descent.

    The learning rate starts at `learning_rate` and grows by `RATE_UP` whenever the mean squared
    error falls. A step that multiplies the error by more than `MAX_ERROR_GROWTH` is undone, and
    the rate shrinks by `RATE_DOWN`. Training ends at `goal` or after `max_epochs`.
    """

    def __init__(
        self,
        hidden_units: int = 6,
        learning_rate: float = 0.01,
        goal: float = 1e-4,
        max_epochs: int = 3000,
        random_state: Any = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.goal = goal
        self.max_epochs = max_epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "AdaptiveRateMLP":
        """Train the network on `X`, of slabs x features, and the grades `y`."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        self.hidden_weights_ = _random_layer(X.shape[1], self.hidden_units, random)
        self.output_weights_ = _random_layer(self.hidden_units, len(self.classes_), random)
        self.loss_curve_ = _descend(
            np.ascontiguousarray(_with_bias(X).T),
            np.ascontiguousarray(np.eye(len(self.classes_))[:, grades]),
            self.hidden_weights_,
            self.output_weights_,
            float(self.learning_rate),
            float(self.goal),
            self.max_epochs,
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The network's outputs, as slabs x grades, made positive and scaled to a sum of 1."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        hidden = np.tanh(_with_bias(X) @ self.hidden_weights_.T)
        outputs = np.maximum(_with_bias(hidden) @ self.output_weights_.T, _LEAST_OUTPUT)
        return outputs / outputs.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The most likely grade of each slab."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _with_bias(inputs: np.ndarray) -> np.ndarray:
    return np.column_stack([inputs, np.ones(len(inputs))])


def _random_layer(inputs: int, units: int, random: np.random.RandomState) -> np.ndarray:
    """A row of weights per unit, its bias last."""
    bound = np.sqrt(6 / (inputs + units))
    return random.uniform(-bound, bound, (units, inputs + 1))


@numba.njit(cache=True, nogil=True)
def _descend(
    inputs: np.ndarray,
    targets: np.ndarray,
    hidden: np.ndarray,
    output: np.ndarray,
    rate: float,
    goal: float,
    max_epochs: int,
) -> np.ndarray:
    """Train `hidden` and `output` in place, and return the error at the start and each epoch."""
    error, hidden_slope, output_slope = _error_and_slopes(inputs, targets, hidden, output)
    errors = [error]
    while len(errors) <= max_epochs and error > goal:
        new_hidden, new_output = hidden - rate * hidden_slope, output - rate * output_slope
        trial = _error_and_slopes(inputs, targets, new_hidden, new_output)
        if trial[0] <= error * MAX_ERROR_GROWTH:
            if trial[0] < error:
                rate *= RATE_UP
            hidden[:], output[:] = new_hidden, new_output
            error, hidden_slope, output_slope = trial
        else:
            rate *= RATE_DOWN
        errors.append(error)
    return np.array(errors)


@numba.njit(cache=True, nogil=True)
def _error_and_slopes(
    inputs: np.ndarray, targets: np.ndarray, hidden: np.ndarray, output: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Mean squared error and its gradient for both layers. Arrays have a column per slab."""
    activity = np.ones((len(hidden) + 1, inputs.shape[1]))
    activity[:-1] = 1 - 2 / (np.exp(2 * (hidden @ inputs)) + 1)  # tanh, but faster
    miss = output @ activity - targets
    blame = (output.T @ miss * (1 - activity**2))[:-1]
    scale = 2 / miss.size
    return (miss**2).mean(), scale * (blame @ inputs.T), scale * (miss @ activity.T)
