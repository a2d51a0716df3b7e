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

from rankseq.arrays import Floats, Floats32, Indices, Reals
from rankseq.breeding.traits.kinship import variance_between_lines

# The next six trade time against accuracy, and were set on the trials of benchmarks/genomic.py.
_REML_ITERATIONS = 16
#: Simulated data sets: for the traces of REML, and for the standard errors.
_TRACE_SAMPLES = 8
_ERROR_SAMPLES = 64
#: The relative residual at which conjugate gradients stop: within REML, for the errors, and for the final solution.
_REML_TOLERANCE = 0.02
_ERROR_TOLERANCE = 0.01
_FINAL_TOLERANCE = 1e-4
_MAX_SOLVER_STEPS = 500
#: REML starts from these shares of the variance, and from a correlation of 0.5 between environments.
_START_GENETIC = 0.4
_START_UNEXPLAINED = 0.15
_START_BLOCK = 0.2
_START_RESIDUAL = 0.4
#: A covariance is shrunk towards equal variances and equal correlations, as if by this many more lines.
_PRIOR_LINES = 2
#: The least share of the residual variance, which keeps the equations well conditioned.
_MIN_RESIDUAL = 0.01
#: Added to the kernel's diagonal, as a share of it, so that identical lines do not break its Cholesky factor.
_JITTER = 1e-3
#: These keep a variance, and a divisor, above 0.
_SMALL = 1e-9
_TINY = 1e-300


@dataclass(frozen=True)
class JointFit:
    """In the trait's units. The last axis of each array is the environment. A stored model has these fields by name."""

    means: Floats
    #: A line's g is its kernel with the training lines times these.
    duals: Floats
    #: The u of each training line.
    remainders: Floats
    #: G and U, and the variances of blocks and of e.
    genetic: Floats
    unexplained: Floats
    block: Floats
    residual: Floats
    #: Samples of the errors of `duals` and of `remainders`.
    dual_errors: Floats32
    remainder_errors: Floats32

    def predict(self, cross_kernel: Reals, duplicates: Indices, weights: Floats) -> Floats:
        """`duplicates` has each line's training line or -1, and `weights` its weight for each environment."""
        values = self.means + cross_kernel @ self.duals + _of_duplicates(self.remainders, duplicates)
        predicted: Floats = (values * weights).sum(axis=1)
        return predicted

    def standard_errors(
        self, training_kernel: Reals, cross_kernel: Reals, diagonal: Reals, duplicates: Indices, weights: Floats
    ) -> Floats:
        """Of g + u: what the training lines cannot tell of a line, plus the error of their own values."""
        projected = scipy.linalg.solve_triangular(_cholesky(training_kernel), cross_kernel.T, lower=True)
        variances = (diagonal - (projected**2).sum(axis=0)).clip(0) * ((weights @ self.genetic) * weights).sum(axis=1)
        variances += (duplicates < 0) * ((weights @ self.unexplained) * weights).sum(axis=1)
        for duals, remainders in zip(self.dual_errors, self.remainder_errors, strict=True):
            sample = ((cross_kernel @ duals + _of_duplicates(remainders, duplicates)) * weights).sum(axis=1)
            variances += sample**2 / len(self.dual_errors)
        errors: Floats = numpy.sqrt(variances)
        return errors


def _of_duplicates(remainders: Reals, duplicates: Indices) -> Reals:
    """A new line has no estimate of u."""
    known: Reals = remainders[duplicates] * (duplicates >= 0)[:, None]
    return known


def _cholesky(kernel: Reals) -> Floats32:
    jittered = kernel.astype(float)
    jittered[numpy.diag_indices_from(jittered)] += _JITTER * kernel.diagonal().mean()
    return scipy.linalg.cholesky(jittered.T, lower=True, overwrite_a=True).astype(numpy.float32)


def _matrix_power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = numpy.linalg.eigh(matrix)
    power: Floats = vectors * values.clip(_SMALL) ** exponent @ vectors.T
    return power


def _incidence(levels: Indices, count: int) -> csr_array:
    return csr_array((numpy.ones(len(levels)), (range(len(levels)), levels)), shape=(len(levels), count))


def _across_lines(matrix: Floats32, effects: Reals) -> Reals:
    """Multiplies effects by a matrix of lines by lines."""
    return (matrix @ effects.reshape(len(matrix), -1).astype(numpy.float32)).reshape(effects.shape)


def _across_environments(effects: Reals, matrix: Floats) -> Floats:
    """Multiplies effects by a matrix of environments by environments."""
    product: Floats = effects.reshape(-1, len(matrix)) @ matrix
    return product.reshape(effects.shape)


class _Equations:
    """The design and the current variances.

    It works on several data sets at once: records are records by data sets, and effects are lines by data sets by
    environments.
    """

    def __init__(self, kernel: Reals, lines: Indices, environments: Indices, blocks: Indices | None) -> None:
        self.kernel = kernel.astype(numpy.float32, copy=False)
        self.kernel_root = _cholesky(kernel)
        self.lines = lines
        self.environments = environments
        self.environment_sizes = numpy.bincount(environments)
        count = len(self.environment_sizes)
        self.identity = numpy.eye(count)
        self.in_cell = _incidence(lines * count + environments, len(kernel) * count)
        self.in_environment = _incidence(environments, count)
        self.in_block = _incidence(lines * 0, 1) if blocks is None else _incidence(blocks, blocks.max() + 1)

        correlations = (self.identity + 1) / 2
        self.genetic = _START_GENETIC * correlations / variance_between_lines(kernel)
        self.unexplained = _START_UNEXPLAINED * correlations
        self.block = 0.0 if blocks is None else _START_BLOCK
        self.residual = numpy.full(count, _START_RESIDUAL)

    def cell_sums(self, records: Floats) -> Floats:
        """From records to effects: the sum for each line in each environment."""
        sums = (self.in_cell.T @ records).reshape(len(self.kernel), len(self.identity), -1)
        return numpy.ascontiguousarray(sums.swapaxes(1, 2))

    def centred(self, records: Floats) -> Floats:
        """Less the mean of their environment."""
        means: Floats = self.in_environment.T @ records / self.environment_sizes[:, None]
        return records - means[self.environments]

    def covariance_times(self, records: Floats) -> Floats:
        """V y, where V is the covariance of the records."""
        cells = self.cell_sums(records)
        genetic = _across_environments(_across_lines(self.kernel, cells), self.genetic)
        effects = genetic + _across_environments(cells, self.unexplained)
        blocks = self.block * (self.in_block @ (self.in_block.T @ records))
        noise: Floats = blocks + self.residual[self.environments, None] * records
        return effects[self.lines, :, self.environments] + noise

    def solve(self, records: Floats, guess: Floats, tolerance: float) -> Floats:
        """P y of REML: V^-1 y among the contrasts that are free of the means, by conjugate gradients."""
        targets = self.centred(records)
        small_enough = tolerance**2 * (targets**2).sum(axis=0)
        solution = guess
        residuals = targets - self.centred(self.covariance_times(solution))
        direction = residuals
        squares = (residuals**2).sum(axis=0)
        for _ in range(_MAX_SOLVER_STEPS):
            if (squares <= small_enough).all():
                break
            product = self.centred(self.covariance_times(direction))
            step = squares / (direction * product).sum(axis=0).clip(_TINY)
            solution = solution + step * direction
            residuals = residuals - step * product
            previous_squares = squares
            squares = (residuals**2).sum(axis=0)
            direction = residuals + squares / previous_squares.clip(_TINY) * direction
        return solution

    def simulate(self, count: int, seed: int) -> tuple[Floats, Floats, Floats]:
        """Data sets from the model: their records, their u, and their g before it is multiplied by the root of K."""
        normal = numpy.random.default_rng(seed).standard_normal
        shape = (len(self.kernel), count, len(self.identity))
        independent = _across_environments(normal(shape), _matrix_power(self.genetic, 0.5))
        remainders = _across_environments(normal(shape), _matrix_power(self.unexplained, 0.5))
        noise = self.in_block @ normal((self.in_block.shape[1], count)) * self.block**0.5
        noise += normal(noise.shape) * self.residual[self.environments, None] ** 0.5
        effects = _across_lines(self.kernel_root, independent) + remainders
        return effects[self.lines, :, self.environments] + noise, remainders, independent

    def update_variances(self, solved: Floats) -> None:
        """One step of REML. `solved` is P y, first for the real records and then for simulated ones.

        At the estimate, each quadratic form of the real records equals its mean over the simulated ones.
        """
        cells = self.cell_sums(solved)
        self.genetic = self._updated(self.genetic, cells, _across_lines(self.kernel, cells))
        self.unexplained = self._updated(self.unexplained, cells, cells)
        of_blocks = ((self.in_block.T @ solved) ** 2).sum(axis=0)
        self.block *= (of_blocks[0] + _SMALL) / (of_blocks[1:].mean() + _SMALL)
        of_records = self.in_environment.T @ solved**2
        residual = self.residual * (of_records[:, 0] + _SMALL) / (of_records[:, 1:].mean(axis=1) + _SMALL)
        self.residual = residual.clip(_MIN_RESIDUAL)

    def _updated(self, covariance: Floats, cells: Floats, related_cells: Reals) -> Floats:
        count = len(covariance)
        root = _matrix_power(covariance, 0.5)
        inverse_root = _matrix_power(covariance, -0.5)
        forms = root @ (cells.transpose(1, 2, 0) @ related_cells.swapaxes(0, 1)) @ root
        mean_covariance = (covariance.sum() - covariance.trace()) / max(count * (count - 1), 1)
        prior = mean_covariance + self.identity * (covariance.diagonal().mean() - mean_covariance)
        observed = forms[0] + _PRIOR_LINES * inverse_root @ prior @ inverse_root
        step = root @ _matrix_power(forms[1:].mean(axis=0) + _PRIOR_LINES * self.identity, -0.5)
        updated: Floats = step @ observed @ step.T
        return updated

    def sample_errors(self, seed: int) -> tuple[Floats, Floats]:
        """The errors of the duals and of u in simulated data sets, where the truth is known."""
        records, remainders, independent = self.simulate(_ERROR_SAMPLES, seed)
        cells = self.cell_sums(self.solve(records, numpy.zeros_like(records), _ERROR_TOLERANCE))
        flat = independent.reshape(len(independent), -1)
        duals = scipy.linalg.solve_triangular(self.kernel_root, flat, trans="T", lower=True).reshape(independent.shape)
        return (
            duals - _across_environments(cells, self.genetic),
            remainders - _across_environments(cells, self.unexplained),
        )


def fit_joint(
    kernel: Reals, lines: Indices, environments: Indices, blocks: Indices | None, values: Floats, seed: int
) -> tuple[JointFit, Floats]:
    """Each record has the number of its line, of its environment and of its block. Also returns its block's effect."""
    equations = _Equations(kernel, lines, environments, blocks)
    sizes = equations.environment_sizes
    # Each environment is scaled to a variance of 1. The pooled variance counts as one more record, so none is 0.
    centred = equations.centred(values[:, None])
    pooled = max(float(centred.var()), _SMALL**2)
    scales = numpy.sqrt((equations.in_environment.T @ centred[:, 0] ** 2 + pooled) / sizes)
    scaled = values / scales[environments]

    solved = numpy.zeros((len(values), _TRACE_SAMPLES + 1))
    for _ in range(_REML_ITERATIONS):
        data_sets = numpy.column_stack([scaled, equations.simulate(_TRACE_SAMPLES, seed)[0]])
        solved = equations.solve(data_sets, solved, _REML_TOLERANCE)
        equations.update_variances(solved)
    if equations.in_cell.sum(axis=0).max() == 1:
        # Without replicates, only the part of u that environments share can be told from noise.
        noise = numpy.linalg.eigvalsh(equations.unexplained)[0]
        equations.unexplained = equations.unexplained - noise * equations.identity
        equations.residual = equations.residual + noise

    solution = equations.solve(scaled[:, None], solved[:, :1], _FINAL_TOLERANCE)
    means = equations.in_environment.T @ (scaled - equations.covariance_times(solution)[:, 0]) / sizes
    cells = equations.cell_sums(solution)[:, 0]
    dual_errors, remainder_errors = equations.sample_errors(seed + 1)
    fit = JointFit(
        means=scales * means,
        duals=scales * (cells @ equations.genetic),
        remainders=scales * (cells @ equations.unexplained),
        genetic=numpy.outer(scales, scales) * equations.genetic,
        unexplained=numpy.outer(scales, scales) * equations.unexplained,
        block=scales**2 * equations.block,
        residual=scales**2 * equations.residual,
        dual_errors=(scales * dual_errors).swapaxes(0, 1).astype(numpy.float32),
        remainder_errors=(scales * remainder_errors).swapaxes(0, 1).astype(numpy.float32),
    )
    block_sums = (equations.in_block @ (equations.in_block.T @ solution))[:, 0]
    return fit, scales[environments] * equations.block * block_sums
