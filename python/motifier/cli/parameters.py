"""Offers a model's parameters as options, from its trainer's fields."""

from __future__ import annotations

import inspect
import re
import types
import typing
from collections.abc import Container, Iterator, Mapping
from typing import Any, Literal

import click

from motifier.base.registry import DEFAULT_MODEL, MODELS, estimator_of
from motifier.cli.command import Command
from motifier.cli.options import Decorator, RangeType

# The --threads option serves every model.
_SHARED = ("n_jobs",)


def model_option(**settings: Any) -> Decorator:
    return click.option(
        "--model",
        "model_name",
        type=click.Choice(list(MODELS)),
        help=f"The default is {DEFAULT_MODEL['sequences']} for sequences and "
        f"{DEFAULT_MODEL['table']} for tables. Add --help to see a model's own options.",
        **settings,
    )


def check_savable(name: str | None) -> str | None:
    """Refuse a model that no model file can hold."""
    if name is not None and MODELS[name].is_baseline:
        raise click.UsageError(
            f"{name} is a scikit-learn baseline for evaluate, tune and compare, and cannot be saved"
        )
    return name


class ModelCommand(Command):
    """A command that also takes the parameters of the model that ``--model`` names.

    Those that the user sets reach the callback as further keyword arguments.
    """

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *ctx.meta.get(__name__, ())]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [word for arg in args for word in arg.split("=", 1)]
        known = {flag for param in self.get_params(ctx) for flag in param.opts}
        if "--model" in words[:-1]:
            names = [words[words.index("--model") + 1]]
        elif any(word.startswith("--") and word not in known for word in words):
            names = list(DEFAULT_MODEL.values())
        else:
            names = []  # Plain --help must not wait for NumPy.
        described = not set(ctx.help_option_names).isdisjoint(words)
        options = {o.name: o for name in names if name in MODELS for o in _options(name, described)}
        ctx.meta[__name__] = [o for o in options.values() if known.isdisjoint(o.opts)]
        rest = super().parse_args(ctx, args)
        for name in (option.name for option in ctx.meta[__name__]):
            if ctx.get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
                del ctx.params[name]
        return rest


def make_trainer(name: str, parameters: Mapping[str, Any], **parts: Any) -> Any:
    """The trainer that a model name stands for; see `motifier.models.pipeline.compose`."""
    from motifier.models.pipeline import UnknownParameter, compose

    try:
        return compose(name, parameters, **parts)
    except UnknownParameter as error:
        flag = _flag(error.parameter)
        raise click.UsageError(f"the model {name} has no option {flag} for this input") from None


def parse_setting(model: str, setting: str) -> tuple[str, list[Any]]:
    """The parameter and the values in ``NAME=A,B``, read as the option ``--NAME`` reads them."""
    name, equals, values = setting.partition("=")
    if not equals or not values:
        raise click.UsageError(f"{setting!r} is not NAME=VALUE")
    flag = _flag(name.strip().lstrip("-"))
    options = list(_options(model))
    option = next((option for option in options if flag in option.opts), None)
    if option is None or option.name is None:
        names = ", ".join(dict.fromkeys(option.opts[0][2:] for option in options))
        raise click.UsageError(f"the model {model} has no parameter {name}; it has {names}")
    return option.name, [option.type(value.strip(), option) for value in values.split(",")]


def _options(name: str, described: bool = False) -> Iterator[click.Option]:
    entry = MODELS[name]
    yield from _options_of(entry.trainer, entry.preset, described)
    if entry.takes == "table":
        from motifier.models.features import FeatureTrainer

        yield from _options_of(FeatureTrainer, (), described)


def _options_of(
    trainer: type[Any], fixed: Container[str], described: bool
) -> Iterator[click.Option]:
    """The help is in the estimator's docstring, and so costs the import of scikit-learn."""
    hints = typing.get_type_hints(trainer)
    docstring = inspect.getdoc(estimator_of(trainer)) if described else None
    for parameter in inspect.signature(trainer).parameters.values():
        kind = _option_type(hints[parameter.name])
        if kind is None or parameter.name in _SHARED or parameter.name in fixed:
            continue
        flag, default = _flag(parameter.name), parameter.default
        text = re.search(rf"^{parameter.name} :.*\n((?: +.*\n?)*)", docstring or "", re.MULTILINE)
        yield click.Option(
            [f"{flag}/--no-{flag[2:]}" if kind is click.BOOL else flag],
            type=kind,
            default=":".join(map(str, default)) if isinstance(default, tuple) else default,
            help=" ".join(text[1].replace("`", "").split()) if text else None,
        )


def _flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


class _Either(click.ParamType[Any]):
    """The first of several types that accepts a value."""

    def __init__(self, kinds: list[click.ParamType[Any]]) -> None:
        self.kinds = kinds
        self.name = "|".join("|".join(getattr(kind, "choices", [kind.name])) for kind in kinds)

    def get_metavar(self, param: Any, ctx: Any) -> str:
        return f"[{self.name}]"

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        for kind in self.kinds:
            try:
                return kind.convert(str(value), param, ctx)
            except click.BadParameter:
                continue
        self.fail(f"{value!r} is not {self.name}", param, ctx)


def _option_type(hint: Any) -> click.ParamType[Any] | None:
    """The option type for an annotation, or ``None`` if only Python can pass such a value."""
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        kinds = [kind for kind in map(_option_type, members) if kind is not None]
        return _Either(kinds) if len(kinds) > 1 else next(iter(kinds), None)
    if origin is Literal:
        return click.Choice(members)
    if hint == tuple[int, int]:
        return RangeType()
    return {bool: click.BOOL, int: click.INT, float: click.FLOAT, str: click.STRING}.get(hint)
