"""The sweep's figures, as JSON and as a Markdown table."""

from dataclasses import dataclass

from .timing import Cost

MOST_TIMES_PLAIN = 3
MOST_TIMES_YAML = 1.25

HEADER = """\
| Cell | What differs | CPU, ns an event | Wall, ns an event | CPU, ns a byte | CPU against plain | Wall against plain | SDK's CPU against YAML's |
|---|---|--:|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Figures:
    """Of one cell through one front end. Rates leave out the time that any job takes to start."""

    events: int
    bytes: int
    cpu_s: float
    wall_s: float
    peak_mib: int
    cpu_ns_per_event: float
    wall_ns_per_event: float
    cpu_ns_per_byte: float
    wall_ns_per_byte: float

    @classmethod
    def of(cls, cost: Cost, start: Cost, events: int, size: int) -> Figures:
        cpu, wall = (cost.cpu_s - start.cpu_s) * 1e9, (cost.wall_s - start.wall_s) * 1e9
        return cls(events, size, *cost, cpu / events, wall / events, cpu / size, wall / size)


@dataclass(frozen=True)
class Row:
    name: str
    about: str
    yaml: Figures | None
    sdk: Figures | None
    #: Per byte, and through YAML if the cell can be written in it.
    cpu_against_plain: float
    wall_against_plain: float
    sdk_against_yaml: float | None

    @classmethod
    def of(cls, name: str, about: str, figures: dict[str, Figures], plain: Figures) -> Row:
        yaml, sdk = figures.get("yaml"), figures.get("sdk")
        shown = yaml or figures["sdk"]
        cpu = shown.cpu_ns_per_byte / plain.cpu_ns_per_byte
        wall = shown.wall_ns_per_byte / plain.wall_ns_per_byte
        between = sdk.cpu_ns_per_event / yaml.cpu_ns_per_event if sdk and yaml else None
        return cls(name, about, yaml, sdk, cpu, wall, between)

    def markdown(self) -> str:
        shown = self.yaml or self.sdk
        assert shown
        columns = (
            f"`{self.name}`",
            self.about,
            f"{shown.cpu_ns_per_event:,.0f}",
            f"{shown.wall_ns_per_event:,.0f}",
            f"{shown.cpu_ns_per_byte:.2f}",
            ratio(self.cpu_against_plain, MOST_TIMES_PLAIN, 1),
            ratio(self.wall_against_plain, MOST_TIMES_PLAIN, 1),
            ratio(self.sdk_against_yaml, MOST_TIMES_YAML, 2),
        )
        return f"| {' | '.join(columns)} |"


def ratio(value: float | None, target: float, digits: int) -> str:
    """In bold if it misses the target."""
    if value is None:
        return ""
    text = f"{value:.{digits}f}x"
    return f"**{text}**" if value > target else text
