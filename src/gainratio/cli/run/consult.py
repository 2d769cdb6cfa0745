"""`gainratio consult`: a dialogue with a saved model."""

from argparse import Namespace

from gainratio.cli.consult import run_consultation
from gainratio.io.model_file import load_model


def run(args: Namespace) -> None:
    run_consultation(load_model(args.model))
