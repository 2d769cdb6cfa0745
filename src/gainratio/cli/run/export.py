"""`gainratio export`: a saved model in a format of the registry. `--help` imports this module."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gainratio.cli.checks import check_output
from gainratio.cli.parser import keyword, whole_from
from gainratio.cli.terminal import tell, write_text
from gainratio.errors import UsageError
from gainratio.export.registry import FORMATS, ExportOption


def add_arguments(parser: ArgumentParser) -> None:
    """Declare `--to` and the formats' own options. The caller declares MODEL and `-o`."""
    text = "; ".join(f"{name}, {form.summary}" for name, form in FORMATS.items())
    text += " (default: by the suffix of -o)"
    parser.add_argument("--to", metavar="FORMAT", type=keyword, choices=list(FORMATS), help=text)
    titles = {option: " and ".join(names) for option, names in _formats_by_option().items()}
    groups = {title: parser.add_argument_group(title) for title in dict.fromkeys(titles.values())}
    for option, title in titles.items():
        flag, text, add = f"--{option.flag}", option.help, groups[title].add_argument
        if option.default is not None:
            text += f" (default {option.default})"
        if option.least is None:
            read = keyword if option.choices else str
            add(flag, metavar="NAME", type=read, choices=option.choices, help=text)
        else:
            add(flag, metavar="N", type=whole_from(option.least), help=text)


def run_export(args: Namespace) -> None:
    from gainratio.io.model_file import load_model

    name, options = _format_name(args.to, args.output), {}
    for option, names in _formats_by_option().items():
        if (value := getattr(args, option.flag)) is None:
            continue
        if name not in names:
            users = ", ".join(names)
            raise UsageError(f"--to {name} does not use --{option.flag}, which is for {users}")
        options[option.keyword] = value
    form = FORMATS[name]
    check_output(args.output, args.model, suffix=form.suffix)
    exported = form.write(load_model(args.model), **options)
    if form.gives == "text":
        write_text(exported, args.output)
    elif form.gives == "bytes":
        from gainratio.io.atomic import replacing

        with replacing(args.output) as path:
            path.write_bytes(exported)
    else:
        from gainratio.io.write import write_table

        write_table(exported, args.output)
    if args.output:
        tell(f"Wrote {args.output}")


def _formats_by_option() -> dict[ExportOption, list[str]]:
    found: dict[ExportOption, list[str]] = {}
    for name, form in FORMATS.items():
        for option in form.options:
            found.setdefault(option, []).append(name)
    return found


def _format_name(asked: str | None, output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    implied = next((name for name, form in FORMATS.items() if form.suffix == suffix), None)
    name = asked or implied
    if name is None:
        raise UsageError(f"say what to export with --to: {', '.join(FORMATS)}")
    gives = FORMATS[name].gives
    if (gives == "frame" and implied is None) or (gives == "bytes" and output is None):
        example = ("leaves" if gives == "frame" else "model") + FORMATS[name].suffix
        raise UsageError(f"--to {name} needs a file to write, such as -o {example}")
    return name
