"""The picture of the fitting times."""

from matplotlib.figure import Figure

from benchmarks.harness import Table

COLOURS = {"gainratio": "#0072B2", "scikit-learn": "#E69F00", "YDF": "#009E73", "C5.0": "#999999"}
BAR = 0.2


def draw(tables: list[Table], path: str) -> None:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables)), tables, strict=True):
        rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
        for turn, (learner, colour) in enumerate(COLOURS.items()):
            places = [place + (turn - 1.5) * BAR for place in range(len(rows))]
            bars = axes.barh(places, [row[learner] for row in rows], BAR, color=colour)
            bars.set_label(learner)
            if learner == "gainratio":
                axes.bar_label(bars, [f"{row['Ratio']:.1f}x" for row in rows], padding=3, size=8)
        axes.set_yticks(range(len(rows)), [f"{row['Table']}\n{row['Rows']:,} rows" for row in rows])
        axes.invert_yaxis()
        axes.set_title(table.title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(COLOURS))
    figure.savefig(path, dpi=110)
