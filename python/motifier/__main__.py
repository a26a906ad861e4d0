"""``python -m motifier`` is the ``motifier`` command."""

from motifier.cli import main

if __name__ == "__main__":
    main()
