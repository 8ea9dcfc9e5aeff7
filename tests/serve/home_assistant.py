"""Run by Home Assistant's Python: says each text to its Wyoming agent, and prints what came of it.

python home_assistant.py FOLDER PORT TEXT...
"""

import asyncio
import json
import sys
from unittest.mock import MagicMock

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import conversation
from homeassistant.setup import async_setup_component

SPEECH = "From {{ city_origin }} to {{ city_goal }}"
SWITCH = {"entity_id": "input_boolean.relay"}
LIGHT = {
    "name": "Desk lamp",
    "state": "{{ is_state('input_boolean.relay', 'on') }}",
    "turn_on": {"action": "input_boolean.turn_on", "target": SWITCH},
    "turn_off": {"action": "input_boolean.turn_off", "target": SWITCH},
}
CONFIG = {
    "homeassistant": {},
    "input_boolean": {"relay": None},
    "template": [{"light": [LIGHT]}],
    "intent_script": {"book_flight": {"speech": {"text": SPEECH}}},
    "conversation": {},
}


async def main(folder, port, *texts):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, CONFIG)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    # Audio plays no part, nor does its web server, which would listen on every interface.
    hass.http = MagicMock()
    for name in ("http", "assist_pipeline", "assist_satellite", "ffmpeg"):
        hass.config.components.add(name)
    for name in CONFIG:
        assert await async_setup_component(hass, name, CONFIG), name
    await hass.async_start()
    address = {"host": "127.0.0.1", "port": int(port)}
    await hass.config_entries.flow.async_init("wyoming", context={"source": "user"}, data=address)
    await hass.async_block_till_done()
    for text in texts:
        result = await conversation.async_converse(
            hass, text, None, core.Context(), agent_id="conversation.ablstream"
        )
        await hass.async_block_till_done()
        response = result.response
        said = response.error_code or response.speech.get("plain", {}).get("speech")
        print(json.dumps([hass.states.get("light.desk_lamp").state, said]))
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
