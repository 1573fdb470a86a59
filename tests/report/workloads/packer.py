"""The package that deployed.py finds in its environment."""

import zlib

DATA = bytes(range(256)) * 4000


class Packer:
    def pack(self):
        return zlib.compress(DATA)
