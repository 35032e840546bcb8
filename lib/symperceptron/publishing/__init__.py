"""What a chapter is written with: rules for its parameters, and a :class:`Chapter` to show results.

The other modules here run chapters and build the book. They are not a public interface.
"""

from typing import TYPE_CHECKING

from symperceptron.publishing.rules import Choice, Integer, Many, Real

if TYPE_CHECKING:
    from symperceptron.publishing.chapter import Chapter

__all__ = ["Chapter", "Choice", "Integer", "Many", "Real"]


def __getattr__(name: str) -> object:
    # The command line needs the rules, and should not wait for Matplotlib and pandas.
    if name == "Chapter":
        from symperceptron.publishing.chapter import Chapter

        return Chapter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
