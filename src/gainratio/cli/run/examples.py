"""`gainratio examples`: the bundled tables, for someone who has only installed the package."""

from argparse import Namespace
from importlib.resources import files
from shlex import quote

from gainratio.cli.terminal import notify, say, table
from gainratio.io.atomic import replacing

TABLES = {
    "tennis.csv": "whether to play tennis, from four categories of weather",
    "stock.csv": "whether a company's profit goes up or down",
    "loans.csv": "which loans go bad: a generated table with a rare class",
    "golf.names": "whether to play golf, with numbers too, in C4.5's own files",
    "golf.data": "",
    "bare.names": "bare or bear, from the parts of speech before it",
    "bare.data": "",
}


def run_examples(args: Namespace) -> None:
    args.folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for name, about in TABLES.items():
        content, copy = (
            files("gainratio").joinpath("examples", name).read_bytes(),
            args.folder / name,
        )
        if copy.exists() and copy.read_bytes() != content:
            notify(f"{copy} is not the example of that name, and was left as it is")
            continue
        with replacing(copy) as temporary:
            temporary.write_bytes(content)
        copied.append([str(copy), about])
    first = quote(str(args.folder / "tennis.csv"))
    say(["Examples", *table([], copied, "<<"), "", f"Try: gainratio train {first}"])
