"""shop.py SOCKET RELEASE: a web service. Release 2 looks prices up the slow way."""

import json
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import UnixStreamServer

PRICES = {f"sku-{number}": number % 97 for number in range(4000)}
BASKET = list(PRICES)[::100]


def price_of(sku):
    return PRICES[sku]


def price_ignoring_case(sku):
    for known, price in PRICES.items():
        if known.lower() == sku.lower():
            return price


def render(lines):
    return json.dumps(lines * 10, indent=1).encode()


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        price = price_of if sys.argv[2] == "1" else price_ignoring_case
        page = render([{"sku": sku, "price": price(sku)} for sku in BASKET])
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(page)


with UnixStreamServer(sys.argv[1], Shop) as server:
    print("ready", flush=True)
    server.serve_forever()
