"""The cgroups of a container, and the files that engines keep about it."""

import json
import sys
from pathlib import Path

POD = {"io.kubernetes.pod.name": "shop", "io.kubernetes.container.name": "api"}
SEEDS = {
    "cgroups": f"container\0libpod-{'4f1c' * 16}.scope\0machine.slice\0\0\0a:b:c.service\0\0",
    "bundle": json.dumps(
        {
            "annotations": POD,
            "linux": {"cgroupsPath": "system.slice:docker:4f1c"},
            "mounts": [{"source": "/data/containers/4f1c/hosts"}],
        }
    ),
    "docker": json.dumps({"Name": "/web", "Config": {"Labels": POD}}),
    "storage": json.dumps([{"id": "4f1c", "names": ["web"]}]),
}

for name, content in SEEDS.items():
    Path(sys.argv[1], name).write_text(content)
