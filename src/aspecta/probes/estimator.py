"""The probes as a scikit-learn transformer."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from aspecta.base.errors import InputError
from aspecta.compute import bits
from aspecta.compute.arrays import Floats, Ints
from aspecta.compute.rows import Rows
from aspecta.compute.threads import parallel_map
from aspecta.probes.fitting import fit_each

_FLOATS = (np.float32, np.float64)


class AspectProbe(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns one coordinate for each column of 0/1 labels, where NaN means unknown.

    Args:
        probe: "auto", "linear", "kernel", "svm" or "svm-rbf".
        seed: Makes the fit repeat.

    Attributes:
        probes_: The fitted arrays; `probes_.kinds` names the probe behind each column.
    """

    def __init__(self, probe: str = "auto", seed: int = 0) -> None:
        self.probe = probe
        self.seed = seed

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        vectors = validate_data(self, X, dtype=_FLOATS)
        labels = check_array(Y, dtype=np.float32, ensure_2d=False, ensure_all_finite=False)
        if len(labels) != len(vectors):
            raise InputError(
                f"Y has shape {labels.shape}; give a row for each of X's {len(vectors)}."
            )
        labels = labels.reshape(len(vectors), -1)
        positive, negative, missing = parallel_map(
            partial(bits.packed, labels), [partial(np.equal, 1), partial(np.equal, 0), np.isnan]
        )
        if bits.count(positive | negative | missing).sum() < labels.size:
            raise InputError("Y must hold only 0, 1, and NaN for unknown.")
        points, known = Rows.of(vectors), positive | negative
        [self._fit] = fit_each(points, positive, [known], self.probe, self.seed)
        self.probes_, self._members = self._fit.probes, len(vectors)
        self._n_features_out = labels.shape[1]
        self._names = _column_names(Y)
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of Y's columns, or numbered names if it had none."""
        numbered = super().get_feature_names_out(input_features)
        return np.array(self._names or numbered, dtype=object)

    @property
    def left_out_(self) -> Floats:
        """Each known label's decision value from a fit without its row; NaN elsewhere.

        Of more than 50,000 labelled rows, only a sample has one.
        """
        return self._fit.left_out(self._members)

    def transform(self, X: ArrayLike) -> Floats:
        """Decision values, one column an aspect; positive means "has it"."""
        return self._decide(X)

    def predict(self, X: ArrayLike) -> Ints:
        return (self._decide(X) > 0).astype(np.int8)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The calibrated probability of each aspect."""
        decisions = self._decide(X)
        return self.probes_.probabilities(decisions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _decide(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.probes_.decide(validate_data(self, X, dtype=_FLOATS, reset=False))


def _column_names(table: Any) -> list[str]:
    """The names in a data frame or a series. As in scikit-learn, only text counts as a name."""
    names = list(getattr(table, "columns", [getattr(table, "name", None)]))
    return names if all(isinstance(name, str) and name for name in names) else []
