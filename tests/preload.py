"""Imported once, by the process that daemons are forked from: all that a daemon would load."""

import filelock  # noqa: F401

import ablstream.cli.main
import ablstream.daemon
import ablstream.scale.mirror
import ablstream.sources.kafka.source
from ablstream.demo import sample_stream
from ablstream.serve.routes import edits, exports, snapshots, teaching, trends  # noqa: F401

with ablstream.Engine() as engine:
    engine.learn(sample_stream(300))
    slots = [{"start": 7, "end": 11, "name": "city"}]
    engine.teach([{"text": "fly to rome", "intent": "fly", "slots": slots}]).parse("fly to oslo")
    engine.set_values("city", {"rome": ["roma"]}).parse("plaese fly to roma")
    engine.phrase("to")
    engine.forget("please")
