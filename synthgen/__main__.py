"""`python -m synthgen`, for an environment that is not on PATH."""

from synthgen.cli.main import main

if __name__ == "__main__":
    main()
