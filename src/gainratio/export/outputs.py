"""The names of the columns that a prediction adds to a table."""

from collections.abc import Collection, Iterable, Sequence

from gainratio.model.schema import Label
from gainratio.model.wording import label_text


def output_names(classes: Sequence[Label], taken: Collection[str]) -> list[str]:
    """`prediction`, `probability`, then `probability_<class>` for each class."""
    by_class = [f"probability_{label_text(label)}" for label in classes]
    return free_names(["prediction", "probability", *by_class], taken)


def free_names(wanted: Iterable[str], taken: Collection[str]) -> list[str]:
    """The wanted names, with `_2`, `_3`... after any that is in use.

    Case does not tell names apart, as it does not for most databases and spreadsheets.
    """
    in_use = {name.casefold() for name in taken}
    names = []
    for stem in wanted:
        name, number = stem, 1
        while name.casefold() in in_use:
            number += 1
            name = f"{stem}_{number}"
        in_use.add(name.casefold())
        names.append(name)
    return names
