"""A small assistant for a home, with the names of Home Assistant's own intents and slots."""

from itertools import product

LIGHTS = ["desk lamp", "kitchen light", "porch light", "reading lamp"]
CITIES = ["rome", "oslo", "paris", "cairo"]


def answers():
    rows = []
    for opening, light in product(["", "please "], LIGHTS):
        for verb, (word, intent) in product(["turn", "switch"], _SWITCHES.items()):
            rows.append(_marked(intent, f"{opening}{verb} {word} the ", (light, "name")))
    for origin, goal in product(CITIES, CITIES):
        if origin != goal:
            route = (origin, "city.origin"), " to ", (goal, "city.goal")
            rows.append(_marked("book_flight", "fly from ", *route))
    for question in ["when are you open", "what are your opening hours", "when do you close"]:
        rows.append(_marked("faq/hours", question))
    return rows


_SWITCHES = {"on": "HassTurnOn", "off": "HassTurnOff"}


def _marked(intent, *parts):
    text, slots = "", []
    for part in parts:
        if isinstance(part, tuple):
            part, name = part
            slots.append({"start": len(text), "end": len(text) + len(part), "name": name})
        text += part
    return {"text": text, "intent": intent, "slots": slots}
