import flask

from handling import handle, handle_async

app = flask.Flask(__name__)
admin = flask.Blueprint("admin", __name__)


def view(**_):
    return handle(flask.request.args["n"])


async def async_view(**_):
    return await handle_async(flask.request.args["n"])


app.add_url_rule("/orders", "orders", view)
app.add_url_rule("/orders/<token>", "order", view)
app.add_url_rule("/später/<path:rest>", "later", async_view)
admin.add_url_rule("/users/<name>", "user", view)
app.register_blueprint(admin, url_prefix="/admin")
