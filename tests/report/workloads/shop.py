"""shop.py SOCKET RELEASE: a web service. Release 2 looks prices up the slow way."""

import json
import logging
import sys

from flask import Flask
from werkzeug.serving import make_server

app = Flask(__name__)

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


@app.get("/basket")
def basket():
    price = price_of if sys.argv[2] == "1" else price_ignoring_case
    return render([{"sku": sku, "price": price(sku)} for sku in BASKET])


@app.get("/products/<sku>")
def product(sku):
    return render([{"sku": sku, "price": price_of(sku)}])


logging.disable(logging.INFO)
server = make_server(f"unix://{sys.argv[1]}", 0, app)
print("ready", flush=True)
server.serve_forever()
