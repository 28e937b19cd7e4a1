"""The paper's network: one hidden layer, tanh on both layers, trained to least squared error by
back-propagation, optionally from the best point that a particle swarm found.

Its weights are one flat float32 vector, which is also a particle's position.
"""

import numpy as np

HIDDEN = 150
PARTICLES = 100
ACCELERATION = 1.49
FIRST_INERTIA, LAST_INERTIA = 0.9, 0.4
#: Bounds both a particle's position and its velocity.
BOUND = 1.0
PATIENCE = 10
# The paper gives none of the following.
GENERATIONS = 100
_STEPS, _BATCH, _RATE, _DECAY = 12_000, 128, 0.01, 0.3


def weight_count(inputs: int, outputs: int) -> int:
    return (inputs + 1) * HIDDEN + (HIDDEN + 1) * outputs


def forward(weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hidden layer's activations, and the outputs."""
    first, second = _matrices(weights, rows)
    hidden = _layer(rows, first)
    return hidden, _layer(hidden, second)


def loss(weights: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> float:
    misses = (forward(weights, rows)[1] - targets).ravel()
    return float(misses @ misses) / len(rows)


def gradient(weights: np.ndarray, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    hidden, outputs = forward(weights, rows)
    at_outputs = (outputs - targets) * (1 - outputs**2) * (2 / len(rows))
    at_hidden = at_outputs @ _matrices(weights, rows)[1][:-1].T * (1 - hidden**2)
    parts = (rows.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ at_outputs, at_outputs.sum(axis=0))
    return np.concatenate(parts, axis=None)


def _matrices(weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the two weight matrices, each with its biases as the last row."""
    split = (rows.shape[1] + 1) * HIDDEN
    return weights[:split].reshape(-1, HIDDEN), weights[split:].reshape(HIDDEN + 1, -1)


def _layer(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = rows @ weights[:-1]
    sums += weights[-1]
    return np.tanh(sums, out=sums)


def train_network(rows: np.ndarray, targets: np.ndarray, *, swarm: bool) -> np.ndarray:
    random = np.random.default_rng(0)
    if swarm:
        start = search_by_swarm(rows, targets, random)
    else:
        start = random.uniform(-BOUND, BOUND, weight_count(rows.shape[1], targets.shape[1])).astype(
            np.float32
        )
    refined = back_propagate(start, rows, targets, random)
    return min(refined, start, key=lambda weights: loss(weights, rows, targets))


def search_by_swarm(rows: np.ndarray, targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Steps 1 to 7 of the paper: the best position that any particle reached."""
    shape = (PARTICLES, weight_count(rows.shape[1], targets.shape[1]))
    positions, velocities = random.uniform(-BOUND, BOUND, (2, *shape)).astype(np.float32)
    bests = positions.copy()
    best_errors = np.array([loss(position, rows, targets) for position in positions])
    unchanged = 0
    for inertia in np.linspace(FIRST_INERTIA, LAST_INERTIA, GENERATIONS).tolist():
        velocities *= inertia
        for goal in (bests, bests[best_errors.argmin()]):
            velocities += ACCELERATION * random.random(shape, np.float32) * (goal - positions)
        positions += velocities.clip(-BOUND, BOUND, out=velocities)
        positions.clip(-BOUND, BOUND, out=positions)
        errors = np.array([loss(position, rows, targets) for position in positions])
        unchanged = 0 if errors.min() < best_errors.min() else unchanged + 1
        better = errors < best_errors
        bests[better], best_errors[better] = positions[better], errors[better]
        if unchanged == PATIENCE:
            break
    return bests[best_errors.argmin()]


def back_propagate(
    start: np.ndarray, rows: np.ndarray, targets: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Gradient descent by AdamW. Its weight decay frees the outputs that the swarm drives to -1."""
    weights, mean, square = start.copy(), np.zeros_like(start), np.zeros_like(start)
    for step in range(1, _STEPS + 1):
        batch = random.integers(len(rows), size=min(_BATCH, len(rows)))
        slope = gradient(weights, rows[batch], targets[batch])
        mean += 0.1 * (slope - mean)
        square += 0.001 * (slope**2 - square)
        rate = _RATE * (1 - step / _STEPS) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        weights -= rate * (mean / (np.sqrt(square) + 1e-12) + _DECAY * weights)
    return weights
