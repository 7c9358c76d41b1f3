"""python -m signalbus SCRIPT [ARGUMENT...]: runs the handlers on a script's `bus`."""

import runpy
import sys
from pathlib import Path

from ._runner import run


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(f"usage: {__doc__}")
    del sys.argv[0]
    script = Path(sys.argv[0]).resolve()
    sys.path.insert(0, str(script.parent))
    bus = runpy.run_path(str(script), run_name=script.stem).get("bus")
    if not hasattr(bus, "on_any"):
        sys.exit(f"{script}: expected a SignalBus named `bus`")
    run(bus)


main()
