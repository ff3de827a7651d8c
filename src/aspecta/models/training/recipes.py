"""The table of models with their defaults, and the settings that a user may put in their place."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from aspecta.base.settings import Seeded

_MOST_MATRIX_NUMBERS = 1 << 25  # a default dim is halved until the relations' matrices fit


@dataclass(frozen=True)
class Recipe:
    """A model's defaults, chosen by validation MRR."""

    title: str
    """For a model that predicts links, also its class in `trainable.py`."""
    dim: int
    epochs: int
    """The limit on epochs. A small graph gets more, since its epochs have few steps."""
    learning_rate: float
    penalty: float = 0.0
    """The weight of the regulariser. Short pilot runs try this one, and then weaker ones."""
    candidates: int = 256
    """How many entities each group of questions is scored against in a training step."""
    dim_multiple: int = 1
    relation_matrices: bool = False
    """Whether a relation takes dim × dim numbers."""
    refuses: tuple[str, ...] = ("hops", "workers")
    """The settings that do not apply to this model, and so are refused."""
    learner: str = "link_learner:LinkLearner"
    """The class in this package that trains it, imported only when it is needed."""
    needs: tuple[str, str] = ("torch", "train")
    """The library that training needs, and the extra that installs it."""


MODELS = {
    "transe": Recipe("TransE", 128, 18, 0.5, penalty=0.002),
    "distmult": Recipe("DistMult", 512, 21, 0.17, penalty=0.06),
    "complex": Recipe("ComplEx", 512, 18, 0.17, penalty=0.06, dim_multiple=2),
    "rescal": Recipe(
        "RESCAL",
        256,
        24,
        0.2,
        penalty=0.06,
        candidates=320,
        relation_matrices=True,
    ),
    "conve": Recipe("ConvE", 128, 24, 0.3, penalty=0.06, dim_multiple=8),
    "rdf2vec": Recipe(
        "RDF2Vec",
        128,
        40,
        0.025,
        learner="rdf2vec:WalkLearner",
        needs=("gensim", "rdf2vec"),
        refuses=("penalty", "device"),
    ),
}


class EmbedSettings(Seeded):
    """What a user may choose. None stands for the model's default."""

    model: str
    time_limit: float | None = Field(None, gt=0)
    dim: int | None = Field(None, ge=2)
    epochs: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    penalty: float | None = Field(None, ge=0)
    withhold: tuple[str, ...] = ()
    withhold_share: float = Field(0.2, gt=0, lt=1)
    hops: int = Field(4, ge=1, le=100)
    workers: int = Field(1, ge=1)
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        if name.lower() not in MODELS:
            raise ValueError(f"none is called {name!r}; choose from {', '.join(MODELS)}")
        return name.lower()

    @field_validator("withhold", mode="before")
    @classmethod
    def _one_or_many(cls, names: Any) -> Any:
        return (names,) if isinstance(names, str) else names

    @model_validator(mode="after")
    def _fit_the_model(self) -> Self:
        if (self.dim or 0) % (multiple := self.recipe.dim_multiple):
            raise ValueError(f"{self.recipe.title} needs a dim that is a multiple of {multiple}")
        return self

    @property
    def recipe(self) -> Recipe:
        return MODELS[self.model]

    def with_defaults(self, relations: int) -> TrainingSettings:
        """Fill in the model's defaults for a graph with so many relations."""
        recipe = self.recipe
        dim = recipe.dim
        while recipe.relation_matrices and 2 * relations * dim**2 > _MOST_MATRIX_NUMBERS:
            dim //= 2
        defaults = {"dim": dim, "learning_rate": recipe.learning_rate, "penalty": recipe.penalty}
        given = self.model_dump(exclude_none=True)
        return TrainingSettings.model_validate(
            defaults | given | {"tune_penalty": self.penalty is None}
        )


class TrainingSettings(EmbedSettings):
    """Settings with their defaults filled in."""

    dim: int
    learning_rate: float
    penalty: float
    tune_penalty: bool
