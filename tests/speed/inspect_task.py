"""The `runners` measure as a task for Inspect. It is run in the folder that has the samples."""

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate


@task
def questions():
    return Task(dataset=json_dataset("samples.json"), solver=generate(), scorer=match(numeric=True))
