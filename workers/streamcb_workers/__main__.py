"""The entry point of every role. `streamcb.launch` makes the arguments."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module

import msgspec

from streamcb.errors import StreamcbError
from streamcb.launch import Launch
from streamcb_workers import logs
from streamcb_workers.processes import REFUSED


def main() -> int:
    with os.fdopen(int(sys.argv[2]), "rb") as file:
        launch = msgspec.json.decode(file.read(), type=Launch)
    logs.set_up(launch.role, launch.settings.shared.log_level)
    # Every role may be killed at any point, so a stop need only unwind the main thread.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        gc.disable()  # importing makes little garbage, and what it makes stays
        role = import_module(f"streamcb_workers.{launch.role}.role")
        gc.freeze()
        gc.enable()
        return int(role.run(launch) or 0)
    except StreamcbError as error:
        print(f"streamcb: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT if launch.once and launch.role == "up" else 0
    except Exception:
        logging.getLogger(__package__).exception("the role has failed")
        return os.EX_SOFTWARE  # not a refusal, so a supervisor starts it again


status = main()
sys.stdout.flush()
os._exit(status)  # waits for no thread, and spares a large heap its tear-down
