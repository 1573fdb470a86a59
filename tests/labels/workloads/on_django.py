from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import include, path, re_path
from django.views import View

from handling import handle, handle_async

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["*"],
    MIDDLEWARE=20 * ["django.middleware.clickjacking.XFrameOptionsMiddleware"],
)


class Listing(View):
    def get(self, request, **_):
        return HttpResponse(handle(request.GET["n"]))


async def async_view(request, **_):
    return HttpResponse(await handle_async(request.GET["n"]))


async def querying_view(request, **_):
    return HttpResponse(await sync_to_async(handle)(request.GET["n"]))


shop = [path("orders/<token>/", Listing.as_view()), path("products/", Listing.as_view())]
urlpatterns = [
    path("", Listing.as_view()),
    path("shop/", include(shop)),
    re_path(r"^feed/(?P<token>\w+)$", async_view),
    path("query/", querying_view),
]
wsgi, asgi = get_wsgi_application(), get_asgi_application()
