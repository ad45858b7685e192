"""What ten times the input costs. Each size of each workload runs in a process of its own."""

import os
import statistics
import sys
import tempfile

from ratios import HERE, figures, ratio

TARGET = 12
ROUNDS = 5
# Each workload's name in workloads.py, how to describe it at its larger size, and its smaller size.
WORKLOADS = (
    ("long_policies", "single on {:,} policies of 1 MB", 1),
    ("help_centre", "retrieval on {:,} articles", 500),
    ("crew", "crew on {:,} policies", 50),
    ("managed_crew", "managed-crew on {:,} policies", 19),
    ("records", "a scenario on {:,} records", 10_000),
    ("rerun", "an offline rerun of {:,} turns", 50),
    ("export", "exporting {:,} turns in each format", 50),
    ("serve", "serving a history of {:,} turns", 300),
    ("report", "the page of {:,} attempts", 100),
    ("inspector", "inspecting {:,} characters", 100_000),
    ("whole_reply", "drawing {:,} characters", 16_000),
    ("streamed_reply", "streaming {:,} characters", 16_000),
    ("first_write", "the first write to {:,} MB", 100),
)


def median_cost(costs):
    return {name: statistics.median(cost[name] for cost in costs) for name in costs[0]}


def growth(url, home):
    def cost(workload, size):
        with tempfile.TemporaryDirectory(dir=home) as folder:
            os.environ["KESTREL_HOME"] = folder
            return figures(sys.executable, HERE / "workloads.py", workload, str(size), folder)

    for workload, description, size in WORKLOADS:
        rounds = [(cost(workload, size), cost(workload, 10 * size)) for _ in range(ROUNDS)]
        small, large = map(median_cost, zip(*rounds, strict=True))
        ratio(f"{description.format(10 * size)}, to {size:,}", large["seconds"], small["seconds"], TARGET)
        ratio("  memory", large["memory"], small["memory"], TARGET, "MB", 1e-3)
