"""A trainer holds the parameters of a kind of model, and trains one.

Trainers import no scikit-learn, which takes longer to load than most models take to train. The
command line uses them as they are. Each public estimator is a trainer with scikit-learn's interface
added, and its docstring describes the trainer's fields.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, ClassVar, Generic, TypeVar

from motifier.base.model import Model

M = TypeVar("M", bound=Model)


class Trainer(Generic[M]):
    """Base of the dataclasses whose fields are a model's parameters. Training never changes one.

    Attributes
    ----------
    public_name : str
        The estimator in `motifier` that extends this trainer.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    public_name: ClassVar[str]
    n_jobs: int | None

    def train(self, X: Any, y: Any) -> M:
        """A model of the records ``X`` and their labels ``y``. Blank labels are left out."""
        raise NotImplementedError

    def train_against(self, X: Any, y: Any, negatives: Any) -> M:
        """`train`, given also ``negatives``: sequences that belong to no class, or ``None``."""
        if negatives is not None:
            raise ValueError("this model cannot learn from negatives: choose auto or motif")
        return self.train(X, y)

    def _signed(self, model: M, records: int) -> M:
        """Record in a model how it was trained."""
        settings = {
            name: value
            for name in sorted(field.name for field in fields(self) if field.name != "n_jobs")
            if isinstance(value := getattr(self, name), bool | int | float | str | tuple)
        }
        summary = {"estimator": self.public_name, "records": records}
        model.training = summary | settings | model.training
        return model


def fitted(learner: Any, X: Any, y: Any, negatives: Any = None) -> Any:
    """The model that a trainer trains, or a fitted clone of a scikit-learn estimator."""
    if not hasattr(learner, "fit"):
        return learner.train_against(X, y, negatives)
    from sklearn.base import clone

    return clone(learner).fit(X, y, **{} if negatives is None else {"negatives": negatives})


def model_of(result: Any) -> Model | None:
    """The model in what `fitted` gave, unless that is another library's estimator."""
    model = getattr(result, "model_", result)
    return model if isinstance(model, Model) else None


def layers(learner: Any) -> Iterator[tuple[str, Any]]:
    """A learner and those that it wraps, outermost first, with their parameters' prefixes."""
    prefix = ""
    while learner is not None:
        yield prefix, learner
        prefix, learner = f"{prefix}estimator__", getattr(learner, "estimator", None)
