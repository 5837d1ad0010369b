"""Calibration: turning an SVM's scores into probabilities, by an affine map and a softmax.

The map is linear, so it can become a part of the model's weights, and contributions stay exact.
"""

from dataclasses import dataclass

import numpy as np

# The strengths of the L2 penalties on the three kinds of parameter. The first keeps the
# probabilities from sharpening without end when the scores separate the classes perfectly.
_SHARPNESS_PENALTY = 0.25
_OFFSET_PENALTY = 0.1
_MIXING_PENALTY = 100.0


@dataclass(frozen=True)
class Calibration:
    """A fitted calibration, under which the logits are `scores @ matrix + offsets`."""

    matrix: np.ndarray
    offsets: np.ndarray
    loss: float
    """Its class-balanced log loss on the scores that it was fitted to, without the penalty."""


def to_probabilities(logits: np.ndarray) -> np.ndarray:
    """Apply the softmax to each row, as `scipy.special` would. That is slow to import."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def calibrate(scores: np.ndarray, y: np.ndarray) -> Calibration:
    """Fit a calibration to out-of-fold scores, as if all classes were equally common.

    This is a multinomial logistic regression on the standardised scores. Its matrix is
    `sharpness * identity + mixing`, and the mixing is penalised heavily. So a small corpus gets
    little more than temperature scaling, and a large one gets a full matrix.
    """
    # Imported here because scoring needs only the fitted map, and starts sooner without them.
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    n_rows, n_classes = scores.shape
    row_weights = 1 / np.bincount(y)[y]
    row_weights /= row_weights.sum()

    means = row_weights @ scores
    deviations = np.sqrt(row_weights @ (scores - means) ** 2)
    deviations[deviations < 1e-6] = np.inf  # This makes a constant score 0.
    standardised = (scores - means) / deviations

    # The parameters are one vector: the sharpness, the offsets, and the flattened mixing matrix.
    penalty_by_kind = [_SHARPNESS_PENALTY, _OFFSET_PENALTY, _MIXING_PENALTY]
    penalties = np.repeat(penalty_by_kind, [1, n_classes, n_classes**2]) / n_rows
    rows = np.arange(n_rows)
    identity = np.eye(n_classes)

    def matrix_and_offsets(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sharpness = parameters[0]
        offsets = parameters[1 : n_classes + 1]
        mixing = parameters[n_classes + 1 :].reshape(n_classes, n_classes)
        return sharpness * identity + mixing, offsets

    def penalty(parameters: np.ndarray) -> float:
        return penalties @ parameters**2 / 2

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        matrix, offsets = matrix_and_offsets(parameters)
        log_probabilities = log_softmax(standardised @ matrix + offsets, axis=1)
        loss = -row_weights @ log_probabilities[rows, y]

        residuals = np.exp(log_probabilities)
        residuals[rows, y] -= 1
        residuals *= row_weights[:, None]
        matrix_gradient = standardised.T @ residuals
        gradient = np.concatenate(
            [[np.trace(matrix_gradient)], residuals.sum(axis=0), matrix_gradient.ravel()]
        )
        return loss + penalty(parameters), gradient + penalties * parameters

    start = np.zeros(len(penalties))
    # Only the sharpness is bounded: a higher score must not mean a lower probability.
    bounds = [(0, None)] + [(None, None)] * (len(penalties) - 1)
    result = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds)

    # Take the standardisation into the map, so that it applies to raw scores.
    matrix, offsets = matrix_and_offsets(result.x)
    matrix = matrix / deviations[:, None]
    return Calibration(matrix, offsets - means @ matrix, loss=result.fun - penalty(result.x))
