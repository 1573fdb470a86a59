from fastapi import FastAPI

from store import payments

app = FastAPI()


@app.get("/checkout/")
def checkout():
    payments.charge()
    return "done"


@app.get("/confirm/{order}")
async def confirm(order: int):
    await payments.confirm()
    return "done"
