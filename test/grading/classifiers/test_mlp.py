import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from marble_line.grading.classifiers.mlp import AdaptiveRateMLP

CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], float)
XOR = np.array(["low", "extra", "extra", "low"])


@parametrize_with_checks([AdaptiveRateMLP(max_epochs=300)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_learns_what_no_line_separates_and_stops_at_the_goal():
    network = AdaptiveRateMLP().fit(CORNERS, XOR)
    assert list(network.predict(CORNERS)) == list(XOR)
    assert network.hidden_weights_.shape == (6, 3)
    assert network.loss_curve_[-1] <= 1e-4 < network.loss_curve_[-2]


def test_it_gives_up_after_3000_epochs():
    network = AdaptiveRateMLP().fit(np.zeros((4, 2)), XOR)
    assert len(network.loss_curve_) == 1 + 3000


@pytest.mark.parametrize(("options", "rate"), [({}, 0.01), ({"learning_rate": 2}, 2)])
def test_training_follows_the_papers_rule(options, rate):
    """Replay it with the paper's numbers and gradients from finite differences."""
    random = np.random.default_rng(0)
    slabs, grades = random.normal(size=(20, 2)), np.arange(20) % 3
    start = AdaptiveRateMLP(max_epochs=0).fit(slabs, grades)
    weights = np.concatenate([start.hidden_weights_.ravel(), start.output_weights_.ravel()])

    def error(weights):
        hidden, output = weights[:18].reshape(6, 3), weights[18:].reshape(3, 7)
        activity = np.tanh(slabs @ hidden[:, :-1].T + hidden[:, -1])
        return ((activity @ output[:, :-1].T + output[:, -1] - np.eye(3)[grades]) ** 2).mean()

    errors, undone = [error(weights)], 0
    for _ in range(50):
        slope = [(error(weights + h) - error(weights - h)) / 2e-6 for h in np.eye(39) * 1e-6]
        trial = weights - rate * np.array(slope)
        if error(trial) > 1.04 * errors[-1]:
            rate, undone = rate * 0.7, undone + 1
        else:
            weights, rate = trial, rate * (1.05 if error(trial) < errors[-1] else 1)
        errors.append(error(weights))

    assert bool(undone) == ("learning_rate" in options)
    curve = AdaptiveRateMLP(max_epochs=50, **options).fit(slabs, grades).loss_curve_
    np.testing.assert_allclose(curve, errors, rtol=1e-4)
