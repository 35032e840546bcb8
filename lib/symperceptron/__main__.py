"""``python -m symperceptron``: the same as the ``symperceptron`` command."""

from symperceptron.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
