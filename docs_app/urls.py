from django.urls import path

from docs_app import views

urlpatterns = [path("", views.guide, name="guide")]
