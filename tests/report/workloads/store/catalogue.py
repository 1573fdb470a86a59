import copy

PRODUCTS = [{"sku": f"sku-{n}", "sizes": list(range(8)), "price": n % 97} for n in range(2000)]


def with_discount(percent):
    products = copy.deepcopy(PRODUCTS)
    for product in products:
        product["price"] *= 1 - percent / 100
    return products


def cheapest():
    return min(PRODUCTS[:100], key=lambda product: product["price"])
