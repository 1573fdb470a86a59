"""It needs little of what it imports."""

import numpy

from store import catalogue

AVERAGE = numpy.mean([product["price"] for product in catalogue.PRODUCTS])
