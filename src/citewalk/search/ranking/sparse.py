"""A sparse matrix, stored row by row.

scipy.sparse multiplies faster, but importing it (0.3 s) takes a hundred times as long as all the
products of a usual search, and it adds 110 MB to the install.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Sparse:
    lengths: Array
    """How many entries each row has."""
    columns: Array
    values: Array
    width: int

    @classmethod
    def of_pairs(cls, rows: Array, columns: Array, size: int) -> Self:
        """A 1 at each of these places."""
        width = int(columns.max(initial=0)) + 1
        rows, columns = np.divmod(np.unique(rows * width + columns), width)
        return cls(np.bincount(rows, minlength=size), columns, np.ones(len(rows)), width)

    def tf_idf(self, *, least: int = 1) -> "Sparse":
        """Rows of unit length, over the columns that at least so many rows hold."""
        holding = np.bincount(self.columns, minlength=self.width)
        rarity = np.log((len(self.lengths) + 1) / (holding + 0.5)) * (holding >= least)
        weights = (1 + np.log(self.values)) * rarity[self.columns]
        weights /= self.spread(np.maximum(np.sqrt(self.by_row(weights**2)), 1e-9))
        return Sparse(self.lengths, self.columns, weights, self.width)

    def take(self, rows: Array) -> "Sparse":
        lengths = self.lengths[rows]
        shifts = self.lengths.cumsum()[rows] - lengths.cumsum()
        entries = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        return Sparse(lengths, self.columns[entries], self.values[entries], self.width)

    def combine(self, row_weights: Array) -> Array:
        """The weighted sum of the rows: one weight per column."""
        sums = np.bincount(self.columns, self.values * self.spread(row_weights), self.width)
        return sums.astype(float, copy=False)  # with no entries, they would be integers

    def apply(self, column_weights: Array) -> Array:
        """Each row's dot product with the weights."""
        return self.by_row(self.values * column_weights[self.columns])

    def by_row(self, entries: Array) -> Array:
        """One number for each entry, summed into one for each row."""
        sums, filled = np.zeros(len(self.lengths)), self.lengths > 0
        sums[filled] = np.add.reduceat(entries, (self.lengths.cumsum() - self.lengths)[filled])
        return sums

    def spread(self, rows: Array) -> Array:
        """One number for each row, repeated for each of its entries."""
        return np.repeat(rows, self.lengths)
