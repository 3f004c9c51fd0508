import sys

from fastbp.cli import program

if __name__ == "__main__":
    sys.exit(program())
