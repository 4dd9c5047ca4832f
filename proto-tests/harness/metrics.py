"""A scrape, in Prometheus's text format."""

import json
import re

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')


class Metrics:
    """`metrics("respite_hits_total", cache="default", from_="redis")` sums the samples that match."""

    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                name, labels, value = _SAMPLE.fullmatch(line).groups()
                pairs = _LABEL.findall(labels or "")
                self.samples.append((name, {k: json.loads(v, strict=False) for k, v in pairs}, float(value)))

    def __call__(self, name, /, **labels):
        wanted = {label.rstrip("_"): value for label, value in labels.items()}
        return sum(
            value for each, has, value in self.samples if each == name and wanted.items() <= has.items()
        )

    def __contains__(self, name):
        return any(each == name for each, _, _ in self.samples)

    def label_values(self, name, label):
        return {has[label] for each, has, _ in self.samples if each == name and label in has}
