"""The ratios as a bar chart in SVG."""

from html import escape

LABEL_WIDTH = 350
PIXELS_PER_FLOOR = 170
LINE = 24
STYLE = """
text { font: 13px sans-serif; fill: #24292f } .bar { fill: #b8742a } line { stroke: #57606a }
.page { fill: #fff }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .page { fill: #0d1117 } }
"""


def draw(rows):
    """Charts the rows whose floor is bare SQL; a remark marks those with another."""
    rows = [row for row in rows if row.floor and not row.remark]
    height = LINE * (len(rows) + 1) + 8
    width = LABEL_WIDTH + int(PIXELS_PER_FLOOR * max(1, *(row.ratio for row in rows))) + 60
    floor = LABEL_WIDTH + PIXELS_PER_FLOOR
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        f'<style>{STYLE}</style><rect class="page" width="100%" height="100%"/>',
        f'<text x="{floor}" y="15" text-anchor="middle">bare SQL</text>',
    ]
    for number, row in enumerate(rows, 1):
        top, length = number * LINE, round(row.ratio * PIXELS_PER_FLOOR)
        end = max(LABEL_WIDTH + length, floor)
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 14}" text-anchor="end">'
            f"{escape(row.workload)}</text>",
            f'<rect class="bar" x="{LABEL_WIDTH}" y="{top + 2}" width="{length}" height="16"/>',
            f'<text x="{end + 6}" y="{top + 14}">{row.ratio:.2f}</text>',
        ]
    parts.append(f'<line x1="{floor}" x2="{floor}" y1="20" y2="{height - 4}"/></svg>')
    return "\n".join(parts) + "\n"
