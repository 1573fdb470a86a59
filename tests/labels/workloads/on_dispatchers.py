"""WSGI applications under Werkzeug's dispatcher, and under one that brood doesn't know."""

from wsgiref.util import shift_path_info

from werkzeug.middleware.dispatcher import DispatcherMiddleware

import on_django
import on_flask


def by_tenant(environ, start_response):
    shift_path_info(environ)
    return (on_django.wsgi if "shop" in environ["PATH_INFO"] else on_flask.app)(
        environ, start_response
    )


known = DispatcherMiddleware(on_flask.app, {"/django": on_django.wsgi})
dispatcher = DispatcherMiddleware(on_flask.app, {"/v1": on_flask.app, "/v2": known})


def app(environ, start_response):
    is_tenants = environ["PATH_INFO"].startswith("/hunter")
    # Older servers pass on a request's target that lacks its first slash.
    environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix("/bare/")
    return (by_tenant if is_tenants else dispatcher)(environ, start_response)
