from django.urls import path

from inventory import views
from inventory.api import availability, cards, nodes, partitions

urlpatterns = [
    path("", views.availability, name="availability"),
    path("cards/<slug:slug>/", views.card, name="card"),
    path("nodes/<str:name>/", views.node, name="node"),
    path("api/v1/availability/", availability.AvailabilityView.as_view()),
    path("api/v1/cards/", cards.CardList.as_view()),
    path("api/v1/cards/<slug:slug>/", cards.CardDetail.as_view()),
    path("api/v1/nodes/", nodes.NodeList.as_view()),
    path("api/v1/nodes/<str:name>/", nodes.NodeDetail.as_view()),
    path("api/v1/partitions/", partitions.PartitionList.as_view()),
    path("api/v1/partitions/<str:name>/", partitions.PartitionDetail.as_view()),
]
