"""Teach an assistant a few more lessons, and leave the rest of it as it is."""

from dataclasses import replace

import numpy as np

from ablstream.grammar.intents.assistant import Assistant
from ablstream.learn.assistant.answers_alone import known_rows
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.assistant.tuning import OF_NAMES
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.model import Model
from ablstream.learn.regression import fit_further


def further_assistant(
    assistant: Assistant, names: list[str], lessons: Lessons, model: Model
) -> Assistant:
    """`names` are the assistant's, and include those of the lessons."""
    numbers = np.array(list(map(names.index, lessons.names)))
    labels = indicator(numbers[lessons.labels], len(names) + 1)
    rows, stream = known_rows(assistant.features, lessons.shown), assistant.stream
    if model.discovery.classifier:
        phrases = model.segmenter.segment(lessons.typed)
        public = model.discovery.space.vectors.of(lessons.shown, phrases).rows
        stream = fit_further(stream, public, labels, OF_NAMES)
    answers = fit_further(assistant.answers, rows, labels, OF_NAMES)
    return replace(assistant, answers=answers, stream=stream)
