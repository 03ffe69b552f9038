"""A study as three panels: rate, efficiency, and where a run's time goes."""

from pathlib import Path

from matplotlib.figure import Figure

from fieldwork_tools.scale.table import PHASES, Row


def draw(rows: list[Row], title: str, path: Path) -> None:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    rates, efficiencies, shares = figure.subplots(1, 3, sharex=True)
    places = range(len(rows))
    sound = [(place, row, row.efficiency) for place, row in enumerate(rows) if row.efficiency]
    sound_places = [place for place, _, _ in sound]

    rates.plot(sound_places, [row.rate / share for _, row, share in sound], "--", color="gray", label="ideal")
    rates.plot(sound_places, [row.rate for _, row, _ in sound], "o-", label="measured")
    if shared := [place for place in places if place not in sound_places]:
        rates.plot(
            shared, [rows[place].rate for place in shared], "x", color="red", label="GPU or cores shared"
        )
    rates.set(yscale="log", ylabel=f"{rows[0].unit} a second")
    rates.legend()

    efficiencies.axhline(100, linestyle="--", color="gray")
    efficiencies.plot(sound_places, [100 * share for _, _, share in sound], "o-")
    efficiencies.set(ylabel="efficiency (%)", ylim=(0, 110 * max([1, *(share for _, _, share in sound)])))

    below = [0.0] * len(rows)
    for phase in PHASES:
        heights = [100 * row.share(phase) for row in rows]
        shares.bar(places, heights, bottom=below, label=phase)
        below = [base + height for base, height in zip(below, heights, strict=True)]
    shares.set(ylabel="share of a run's time (%)", ylim=(0, 100))
    shares.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    for axes in figure.axes:
        axes.set_xticks(places, [row.point.name for row in rows])
        axes.set_xlabel("ranks x threads")
    figure.savefig(path, dpi=110)
