"""A bar chart as SVG. It has no background, and its colours suit both light and dark pages."""

from html import escape

WIDTH, LEFT, RIGHT = 760, 130, 205
ROW, BAR, GAP = 20, 14, 16
INK, PLAIN, ACCENT = "#737d88", "#9aa4af", "#2a7de1"


def text(x: float, y: float, words: str, colour: str = INK, bold: bool = False) -> str:
    weight = ' font-weight="bold"' * bold
    return f'<text x="{x:.0f}" y="{y + BAR - 2}" fill="{colour}"{weight}>{escape(words)}</text>'


def bar_chart(caption: str, groups: dict[tuple[str, str], dict[str, float]], ours: str) -> str:
    """`groups` maps a title and a subtitle to labelled seconds. All the bars share one scale."""
    longest = max((value for bars in groups.values() for value in bars.values()), default=1)
    shapes, y = [text(0, 0, caption)], ROW + GAP
    for (title, subtitle), bars in groups.items():
        shapes += [text(0, y, title, bold=True), text(0, y + ROW, subtitle)]
        for row, (label, value) in enumerate(bars.items()):
            length, top = value / longest * (WIDTH - LEFT - RIGHT), y + row * ROW
            fill, ink = (ACCENT, ACCENT) if label == ours else (PLAIN, INK)
            shapes += [
                f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="{BAR}" rx="2" fill="{fill}"/>',
                text(LEFT + length + 6, top, f"{value:.1f} s · {label}", ink, label == ours),
            ]
        y += max(len(bars), 2) * ROW + GAP
    size = f'width="{WIDTH}" height="{y - GAP}" viewBox="0 0 {WIDTH} {y - GAP}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f"<title>{escape(caption)}</title>", *shapes, "</svg>\n"])
