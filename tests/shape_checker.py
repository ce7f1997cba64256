"""A typechecker for jaxtyping's import hook: beartype, on the annotations that hold a shape."""

import operator
import re
from functools import reduce
from types import UnionType
from typing import Union, get_args, get_origin

from beartype import beartype
from jaxtyping import AbstractArray


def checked(function):
    """The other annotations are mypy's, and some name what is imported only for it."""
    hints = {name: hint for name, hint in function.__annotations__.items() if _has_shape(hint)}
    bound = set()
    function.__annotations__ = {name: _solvable(hint, bound) for name, hint in hints.items()}
    return beartype(function) if hints else function


def _is_array(hint):
    return isinstance(hint, type) and issubclass(hint, AbstractArray)


def _has_shape(hint):
    return _is_array(hint) or any(map(_has_shape, get_args(hint)))


def _solvable(hint, bound):
    """jaxtyping computes an axis such as "nodes+1" only after an argument has had "nodes". Where
    none has, the whole expression becomes one name, so axes that share it must still agree."""
    if _is_array(hint):
        axes = []
        for axis in hint.dim_str.split():
            if re.search(r"\w[-+*]\w", axis) and not set(re.findall(r"[a-z_]+", axis)) <= bound:
                axis = "_".join(["size", *map(str, axis.encode())])
            bound.add(axis)
            axes.append(axis)
        return hint.dtype[hint.array_type, " ".join(axes)]
    if not _has_shape(hint):
        return hint
    if get_origin(hint) in (Union, UnionType):  # an argument that may be None binds nothing
        return reduce(operator.or_, (_solvable(each, set(bound)) for each in get_args(hint)))
    return get_origin(hint)[tuple(_solvable(each, bound) for each in get_args(hint))]
