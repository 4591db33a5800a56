"""Reads values back out of matplotlib's SVG, as someone looking at the plot would."""

import re
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def bar_heights(svg):
    """Each bar's height in the units of the y axis, going by where its ticks are drawn."""
    groups = {group.get("id", ""): group for group in ElementTree.fromstring(svg).iter(f"{SVG}g")}
    ticks = [
        (
            float(group.find(f".//{SVG}use").get("y")),
            float(group.find(f".//{SVG}text").text.replace("−", "-")),
        )
        for name, group in groups.items()
        if name.startswith("ytick")
    ]
    (low_y, low), (high_y, high) = ticks[0], ticks[-1]
    bars = [
        group.find(f"{SVG}path[@clip-path]") for name, group in groups.items() if name.startswith("patch")
    ]
    corners = [[float(n) for n in re.findall(r"-?[\d.]+", bar.get("d"))] for bar in bars if bar is not None]
    return [(numbers[5] - numbers[1]) * (high - low) / (high_y - low_y) for numbers in corners]
