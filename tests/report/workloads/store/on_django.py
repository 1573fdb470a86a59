from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

from store import catalogue, payments

MIDDLEWARE = ["security.SecurityMiddleware", "common.CommonMiddleware", "csrf.CsrfViewMiddleware"]


def sale(request, percent):
    return JsonResponse({"done": catalogue.with_discount(percent)[:10]})


def home(request):
    return JsonResponse({"done": catalogue.cheapest()})


def checkout(request):
    payments.charge()
    return JsonResponse({"done": True})


urlpatterns = [path("sale/<int:percent>/", sale), path("home/", home), path("checkout/", checkout)]
settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["*"],
    SECRET_KEY="none",
    MIDDLEWARE=[f"django.middleware.{name}" for name in MIDDLEWARE],
)
application = get_wsgi_application()
