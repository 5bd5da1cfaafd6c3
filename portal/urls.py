from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from django.utils.functional import SimpleLazyObject
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation

from portal import branding, downloads, views

# Django's sign-in views have a `site` of their own, which would hide ours.
_SITE = {"site": SimpleLazyObject(branding.site)}
_NEGOTIATED = {"content_negotiation_class": DefaultContentNegotiation}

urlpatterns = [
    path("", include("inventory.urls")),
    path("", include("inventory.history.urls")),
    path("", include("inventory.measurements.urls")),
    path("", include("advisor.urls")),
    path("", include("advisor.rightsizing.urls")),
    path("guide/", include("docs_app.urls")),
    path("healthz", views.health),
    path("gpus", downloads.gpus, name="gpus"),
    path("logo", branding.logo, name="logo"),
    path("api/", views.api_home),
    path("api/v1/", views.api_home),
    path("api/schema/", SpectacularAPIView.as_view(**_NEGOTIATED), name="api-schema"),
    path(
        "api/docs/",
        SpectacularSwaggerSplitView.as_view(url_name="api-schema", **_NEGOTIATED),
        name="api-docs",
    ),
    path("accounts/login/", LoginView.as_view(extra_context=_SITE), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
]
handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
