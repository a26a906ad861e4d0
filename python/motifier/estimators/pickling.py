"""Pickles that name no private module, and so outlive a change in the package's layout."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self, SupportsIndex, cast

from safetensors import SafetensorError
from sklearn.base import BaseEstimator

import motifier
from motifier.base import modelfile


@dataclass(frozen=True)
class _ByName:
    """A function that a pickle finds under a public name, and not where it is defined."""

    name: str

    def __call__(self, *arguments: Any) -> Any:
        return resolve_name(self.name)(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.name,)


class PublicEstimator(BaseEstimator):
    """Pickles as its name in `motifier`, its attributes, and its model as a model file's bytes.

    A user's subclass, and a model that no file can hold, pickle in the ordinary way.
    """

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = type(self).__name__
        if getattr(motifier, name, None) is not type(self):
            return super().__reduce_ex__(protocol)
        state, files = dict(cast(dict[str, Any], self.__getstate__())), {}
        for key, value in list(state.items()):
            if isinstance(value, modelfile.Saved):
                with suppress(ValueError, TypeError, SafetensorError):
                    files[key] = modelfile.to_bytes(value)
                    del state[key]
        return _ByName(f"motifier:{name}._unpickle"), (state, files)

    @classmethod
    def _unpickle(cls, state: dict[str, Any], files: dict[str, bytes]) -> Self:
        """Pickles call this by name, so its name and arguments never change."""
        saved = {key: modelfile.from_bytes(file, "the pickle") for key, file in files.items()}
        estimator = cls.__new__(cls)
        estimator.__setstate__(state | saved)
        return estimator
