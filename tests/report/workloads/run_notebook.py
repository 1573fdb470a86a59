"""run_notebook.py FILE: has a real kernel run each code cell, as a front end does."""

import json
import sys

from jupyter_client.manager import KernelManager

with open(sys.argv[1], encoding="utf-8") as file:
    cells = json.load(file)["cells"]

manager = KernelManager(transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(timeout=100)
for cell in cells:
    if cell["cell_type"] == "code":
        reply = client.execute("".join(cell["source"]), reply=True, timeout=100)
        assert reply["content"]["status"] == "ok", reply
client.stop_channels()
manager.shutdown_kernel(now=True)
