"""Works after a first stretch that isn't reported, in which brood can meet a new interpreter."""

import truth


def settled():
    truth.work(0.25)


truth.spin(0.1)
settled()
