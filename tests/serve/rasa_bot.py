"""Run by Rasa's Python: trains a bot of rules that has no parser, and prints its replies.

python rasa_bot.py URL TOKEN TEXT...
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import rasa
from rasa.core.agent import load_agent
from rasa.core.utils import AvailableEndpoints

CONFIG = """
recipe: default.v1
assistant_id: test
pipeline: []
policies: [{name: RulePolicy}]
"""
DOMAIN = """
version: "3.1"
intents: [book_flight, faq]
entities: [{city: {roles: [origin, goal]}}, name]
slots:
  origin: {type: any, mappings: [{type: from_entity, entity: city, role: origin}]}
  goal: {type: any, mappings: [{type: from_entity, entity: city, role: goal}]}
  name: {type: any, mappings: [{type: from_entity, entity: name}]}
responses:
  utter_flight: [{text: "{name}: from {origin} to {goal}"}]
  utter_faq/hours: [{text: Always}]
  utter_sorry: [{text: Sorry}]
"""
RULES = """
version: "3.1"
nlu: [{intent: faq/hours, examples: "- hours\\n- opening hours"}]
rules:
  - {rule: flight, steps: [{intent: book_flight}, {action: utter_flight}]}
  - {rule: faq, steps: [{intent: faq}, {action: utter_faq}]}
  - {rule: fallback, steps: [{intent: nlu_fallback}, {action: utter_sorry}]}
"""


async def talk(model, texts):
    agent = await load_agent(model, endpoints=AvailableEndpoints.read_endpoints("endpoints.yml"))
    replies = [await agent.handle_text(text, sender_id="ann") for text in texts]
    print(json.dumps([message["text"] for reply in replies for message in reply]))


if __name__ == "__main__":
    url, token, *texts = sys.argv[1:]
    os.environ["ABLSTREAM_READ_TOKEN"] = token
    endpoints = f"nlu:\n  url: {url}\n  token: ${{ABLSTREAM_READ_TOKEN}}\n"
    files = {"config": CONFIG, "domain": DOMAIN, "rules": RULES, "endpoints": endpoints}
    for name, content in files.items():
        Path(f"{name}.yml").write_text(content)
    asyncio.run(talk(rasa.train("domain.yml", "config.yml", ["rules.yml"]).model, texts))
