"""Measure how often verdicts agree with the labels of the held-out replies, without a reader and with one."""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from kestrel.agents.reading.reader import Reader
from kestrel.agents.workspace import Workspace
from kestrel.transcripts.storage.log import Log
from support.labelled import HELD_OUT, rows_of, tally, verdict_on


@dataclass
class RecordingReader(Reader):
    responses: list = field(default_factory=list)

    async def call(self, *arguments):
        response = await super().call(*arguments)
        self.responses.append(response.tool_calls[0].arguments if response.tool_calls else response.text)
        return response


def report(title, rows, verdicts):
    counts = tally(rows, verdicts)
    sources = Counter(verdict.source for verdict in verdicts if verdict.mark)
    outcomes = ", ".join(f"{counts[name]} {name}" for name in ("agree", "withheld", "misjudged"))
    print(f"{title}: of {len(rows)}, {outcomes}. Verdicts by source: {dict(sources)}")


async def measure(options, folder):
    rows = rows_of(HELD_OUT)
    report("No reader", rows, [await verdict_on(row) for row in rows])
    if not (options.reader or options.base_url):
        return
    workspace = Workspace(Log(Path(folder)), model=options.reader, base_url=options.base_url)
    model = workspace.connect(workspace.choose_endpoint(None))
    verdicts = []
    for row in rows:
        reader = RecordingReader(model)
        verdicts.append(await verdict_on(row, reader))
        row["responses"] = reader.responses
    report(model.name, rows, verdicts)
    await workspace.close()
    if options.record:
        HELD_OUT.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", help="the model, named as for kestrel's --model")
    parser.add_argument("--base-url")
    parser.add_argument("--record", action="store_true", help="save the reader's responses, for the tests to replay")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(parser.parse_args(), folder))
