"""From lessons and a sample to an assistant. The stream counts as far as they bear it out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ablstream.arrays import Float64s, Int64s, tally
from ablstream.grammar.intents.assistant import FINE_STEP, Assistant
from ablstream.grammar.intents.assistant_kernels import SIGNALS
from ablstream.grammar.intents.linear import Linear
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.answers_alone import AnswerModel, fit_answers, fit_veto
from ablstream.learn.assistant.calibration import Calibration, fitted
from ablstream.learn.assistant.distillation import distil
from ablstream.learn.assistant.labelling import Labelling, label_stream
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.model import Model


@dataclass(frozen=True, eq=False)
class AssistantLearner:
    """For one set of lessons. Each step is taken when it is first needed."""

    lessons: Lessons
    model: Model

    def fit(
        self, ids: Int64s, calibration: Calibration | None = None, epoch: Int64s | None = None
    ) -> Assistant:
        """`ids` has one for each name. An `epoch` may leave some of the sample out."""
        calibration, lessons = calibration or fitted(), self.lessons
        model, size, wanted = self._answer_model, len(ids), self.model.utterances.anonymous
        stream = support = Linear.empty(0)
        trust: Float64s = np.zeros(size)
        veto = Linear.empty(len(model.features))
        if labelling := self.labelling:
            first, chance = labelling.names[:, 0], labelling.support(calibration)
            utterances, sample = self.model.utterances, self.model.discovery.space.vectors
            epoch = utterances.lessons if epoch is None else epoch
            stream, support = distil(labelling, calibration, lessons, utterances, sample, epoch)
            heard = tally(first + 1, chance >= 0.5, size + 1)[1:]
            share = heard / (heard + tally(lessons.labels, lessons.weights, size))
            odds = share * tuning.MOST_ODDS * labelling.agreement
            # The sample says little of a name whose lessons it has nothing much like.
            seeds = labelling.seeds
            odds *= (seeds.nearness**2 @ seeds.labels) / seeds.labels.sum(axis=0).clip(1e-9)
            trust = odds / (1 + odds)
        if OUT_OF_SCOPE in lessons.names:
            refused = lessons.names.index(OUT_OF_SCOPE)
            if labelling:  # what is surely like the refused answers is not wanted
                wanted = wanted.take(np.flatnonzero((first != refused) | (chance < 0.5)))
            veto = fit_veto(model, lessons, refused, wanted)
        hidden, of_traits = np.vsplit(calibration.hidden, [SIGNALS])
        arrays = trust, self.traits(trust, calibration) @ of_traits, hidden, calibration.output
        steps = (np.rint(array / FINE_STEP).astype(np.int32) for array in arrays)
        return Assistant(ids, model.features, model.linear, veto, stream, support, *steps)

    def traits(self, trust: Float64s, calibration: Calibration) -> Float64s:
        """[name, trait]: what its confidence rests on, whatever the utterance."""
        labels, labelling = self.lessons.labels, self.labelling
        totals = tally(labels, self.lessons.weights, 0)
        answered = tally(labels[: self.lessons.answers], None, len(totals)) / totals
        whole = support = labelling.support(calibration) if labelling else np.zeros(1)
        if labelling:  # for the usual support of what is named, which other topics do not move
            support = whole[labelling.on_topic(calibration)]
        named = trust * (support @ support) / max(support.sum(), 1e-9)
        lessons = np.log(totals.clip(max=tuning.PLENTY))
        # A sum and no mean, so that untaught topics may crowd the stream.
        shared = np.tile([np.log1p(whole.sum()), np.log(len(trust)), 1], (len(trust), 1))
        return np.column_stack([trust, named, answered, lessons, shared])

    @cached_property
    def labelling(self) -> Labelling | None:
        """None if the stream has nothing to lend."""
        if self.model.discovery.classifier is None:
            return None
        return label_stream(self.lessons, self._answer_model, self.model)

    @cached_property
    def _answer_model(self) -> AnswerModel:
        return fit_answers(self.lessons)
