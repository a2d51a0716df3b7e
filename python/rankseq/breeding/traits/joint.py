"""Several environments, replicates and blocks in one mixed model:

    y = mean of the environment + g(line, environment) + u(line, environment) + block + e

g has the covariance K x G, and u, what the markers do not explain of a line, I x U. G and U are unstructured
covariances between environments. No matrix over all records is ever formed: conjugate gradients solve the equations,
and the traces that REML needs come from solving them for simulated records too (Garcia-Cortes et al. 1992).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy
import scipy.linalg
from scipy.sparse import csr_array

from rankseq.arrays import Array

_ROUNDS, _PROBES, _DRAWS = 16, 8, 64
#: A covariance is drawn towards equal variances and equal correlations, as if by so many more lines.
_PRIOR_LINES = 2
_JITTER = 1e-3


@dataclass(frozen=True)
class JointFit:
    """All in the trait's units. The last axis of each array is the environment."""

    means: Array
    #: What a line's kernel with the training lines is multiplied by.
    duals: Array
    #: u of each training line.
    remainders: Array
    genetic: Array
    unexplained: Array
    block: Array
    residual: Array
    #: Draws of the error of `duals` and of `remainders`.
    dual_errors: Array
    remainder_errors: Array

    def predict(self, cross: Array, twins: Array, mix: Array) -> Array:
        """`mix` has each line's weight for each environment."""
        values = self.means + cross @ self.duals + self.remainders[twins] * (twins >= 0)[:, None]
        predicted: Array = (values * mix).sum(axis=1)
        return predicted

    def errors(self, kernel: Array, cross: Array, own: Array, twins: Array, mix: Array) -> Array:
        """Of the genetic value."""
        beyond = own - (scipy.linalg.solve_triangular(_root(kernel), cross.T, lower=True) ** 2).sum(axis=0)
        variances = beyond.clip(0) * ((mix @ self.genetic) * mix).sum(axis=1)
        variances += (twins < 0) * ((mix @ self.unexplained) * mix).sum(axis=1)
        for duals, remainders in zip(self.dual_errors, self.remainder_errors, strict=True):
            variances += ((cross @ duals + remainders[twins] * (twins >= 0)[:, None]) * mix).sum(axis=1) ** 2 / len(
                self.dual_errors
            )
        errors: Array = numpy.sqrt(variances)
        return errors


def _root(kernel: Array) -> Array:
    steadied = kernel.astype(float)
    steadied[numpy.diag_indices_from(steadied)] += _JITTER * kernel.diagonal().mean()
    return scipy.linalg.cholesky(steadied.T, lower=True, overwrite_a=True).astype(numpy.float32)


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = numpy.linalg.eigh(matrix)
    power: Array = vectors * values.clip(1e-9) ** exponent @ vectors.T
    return power


def _incidence(levels: Array, count: int) -> csr_array:
    return csr_array((numpy.ones(len(levels)), (range(len(levels)), levels)), shape=(len(levels), count))


class _Model:
    """Vectors over records are columns. Effects are lines by columns by environments."""

    def __init__(self, kernel: Array, lines: Array, environments: Array, blocks: Array | None) -> None:
        self.kernel, self.root = kernel.astype(numpy.float32, copy=False), _root(kernel)
        self.lines, self.environments, self.count = lines, environments, environments.max() + 1
        self.cells = _incidence(lines * self.count + environments, len(kernel) * self.count)
        self.in_environment, self.sizes = _incidence(environments, self.count), numpy.bincount(environments)
        self.blocks = _incidence(lines * 0 if blocks is None else blocks, 1 if blocks is None else blocks.max() + 1)
        alike = (numpy.eye(self.count) + 1) / 2
        spread = kernel.diagonal().mean() - kernel.mean()
        self.genetic, self.unexplained = 0.4 * alike / spread, 0.15 * alike
        self.block, self.residual = 0.0 if blocks is None else 0.2, numpy.full(self.count, 0.4)

    def by_cell(self, columns: Array) -> Array:
        gathered: Array = (self.cells.T @ columns).reshape(len(self.kernel), self.count, -1).swapaxes(1, 2)
        return numpy.ascontiguousarray(gathered)

    def related(self, effects: Array, by: Array) -> Array:
        return (by @ effects.reshape(len(by), -1).astype(numpy.float32)).reshape(effects.shape)

    def by_record(self, effects: Array) -> Array:
        return effects[self.lines, :, self.environments]

    def centred(self, columns: Array) -> Array:
        centred: Array = columns - (self.in_environment.T @ columns / self.sizes[:, None])[self.environments]
        return centred

    def covariance_times(self, columns: Array) -> Array:
        cells = self.by_cell(columns)
        effects = _mixed(self.related(cells, self.kernel), self.genetic) + _mixed(cells, self.unexplained)
        noise = (
            self.block * (self.blocks @ (self.blocks.T @ columns)) + self.residual[self.environments, None] * columns
        )
        return self.by_record(effects) + noise

    def solve(self, targets: Array, guess: Array, tolerance: float) -> Array:
        """P y of REML for each column: conjugate gradients, within the contrasts that the means leave."""
        solution, targets = guess.copy(), self.centred(targets)
        misses = targets - self.centred(self.covariance_times(solution))
        direction, squares, enough = misses, (misses**2).sum(axis=0), tolerance**2 * (targets**2).sum(axis=0)
        for _ in range(500):
            if (squares <= enough).all():
                break
            pushed = self.centred(self.covariance_times(direction))
            step = squares / (direction * pushed).sum(axis=0).clip(1e-300)
            solution, misses, before = solution + step * direction, misses - step * pushed, squares
            squares = (misses**2).sum(axis=0)
            direction = misses + squares / before.clip(1e-300) * direction
        return solution

    def simulate(self, count: int, seed: int) -> tuple[Array, Array, Array]:
        """Records, with their u, and their g before the lines are related."""
        normal = numpy.random.default_rng(seed).standard_normal
        free, remainders = (
            _mixed(normal((len(self.kernel), count, self.count)), _power(c, 0.5))
            for c in (self.genetic, self.unexplained)
        )
        noise = self.blocks @ normal((self.blocks.shape[1], count)) * self.block**0.5
        noise += normal(noise.shape) * self.residual[self.environments, None] ** 0.5
        return self.by_record(self.related(free, self.root) + remainders) + noise, remainders, free

    def update(self, solved: Array) -> None:
        """At the REML estimate, each quadratic form of the first column equals its mean over the simulated others."""
        cells = self.by_cell(solved)

        def moved(covariance: Array, partner: Array) -> Array:
            root = _power(covariance, 0.5)
            forms = root @ (cells.transpose(1, 2, 0) @ partner.swapaxes(0, 1)) @ root
            off_diagonal = (covariance.sum() - covariance.trace()) / max(self.count * (self.count - 1), 1)
            plain = off_diagonal + numpy.eye(self.count) * (covariance.diagonal().mean() - off_diagonal)
            seen = forms[0] + _PRIOR_LINES * _power(covariance, -0.5) @ plain @ _power(covariance, -0.5)
            step = root @ _power(forms[1:].mean(axis=0) + _PRIOR_LINES * numpy.eye(self.count), -0.5)
            return step @ seen @ step.T

        self.genetic = moved(self.genetic, self.related(cells, self.kernel))
        self.unexplained = moved(self.unexplained, cells)
        blocks, records = ((self.blocks.T @ solved) ** 2).sum(axis=0), self.in_environment.T @ solved**2
        self.block *= (blocks[0] + 1e-9) / (blocks[1:].mean() + 1e-9)
        self.residual = (self.residual * (records[:, 0] + 1e-9) / (records[:, 1:].mean(axis=1) + 1e-9)).clip(0.01)


def _mixed(effects: Array, by: Array) -> Array:
    return (effects.reshape(-1, len(by)) @ by).reshape(effects.shape)


def fit_joint(
    kernel: Array, lines: Array, environments: Array, blocks: Array | None, values: Array, seed: int
) -> tuple[JointFit, Array]:
    """Each record has the number of its line, of its environment and of its block. Also returns its block's effect."""
    model = _Model(kernel, lines, environments, blocks)
    centred = model.centred(values[:, None])
    pooled = max(float(centred.var()), 1e-18)
    scales = numpy.sqrt((model.in_environment.T @ centred[:, 0] ** 2 + pooled) / model.sizes)
    scaled, solved = values / scales[environments], numpy.zeros((len(values), _PROBES + 1))
    for _ in range(_ROUNDS):
        solved = model.solve(numpy.column_stack([scaled, model.simulate(_PROBES, seed)[0]]), solved, 0.02)
        model.update(solved)
    if model.cells.sum(axis=0).max() == 1:
        # Without replicates, only what a line's environments share can be told from noise.
        noise = numpy.linalg.eigvalsh(model.unexplained)[0]
        model.unexplained, model.residual = model.unexplained - noise * numpy.eye(model.count), model.residual + noise
    own = model.solve(scaled[:, None], solved[:, :1], 1e-4)
    means = model.in_environment.T @ (scaled - model.covariance_times(own)[:, 0]) / model.sizes
    records, remainders, free = model.simulate(_DRAWS, seed + 1)
    cells, drawn = model.by_cell(own)[:, 0], model.by_cell(model.solve(records, numpy.zeros_like(records), 0.01))
    true_duals = scipy.linalg.solve_triangular(model.root, free.reshape(len(free), -1), trans="T", lower=True).reshape(
        free.shape
    )
    dual_errors, remainder_errors = (
        true_duals - _mixed(drawn, model.genetic),
        remainders - _mixed(drawn, model.unexplained),
    )
    squares = numpy.outer(scales, scales)
    fit = JointFit(
        *(scales * each for each in (means, cells @ model.genetic, cells @ model.unexplained)),
        *(squares * each for each in (model.genetic, model.unexplained)),
        *(scales**2 * each for each in (model.block, model.residual)),
        *((scales * each).swapaxes(0, 1).astype(numpy.float32) for each in (dual_errors, remainder_errors)),
    )
    return fit, scales[environments] * model.block * (model.blocks @ (model.blocks.T @ own))[:, 0]
