from typing import Any

import msgspec
from django.db.models import ProtectedError, Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import models
from inventory.slurm.errors import excerpt
from inventory.web.api.base import AdminsWrite, ClusterView, PageJson, PageQuery, checked, freshness, reply_of
from inventory.web.api.counts import CountsJson, card_fields

_EDITABLE = (
    *("model", "vendor", "architecture", "vram_mib", "compute_capability"),
    *("is_mig", "fp32_tflops", "fp64_tflops", "description"),
)


class CardJson(msgspec.Struct, kw_only=True):
    """`gres_types` and `totals` are for this cluster; `totals` is null if it has no such card."""

    card: str
    name: str
    model: str
    vendor: str
    architecture: str
    vram_mib: int
    compute_capability: str | None
    is_mig: bool
    fp32_tflops: float | None
    fp64_tflops: float | None
    description: str
    gres_types: list[str]
    totals: CountsJson | None


CardReply = reply_of(CardJson)


class CardPage(PageJson, kw_only=True):
    results: list[CardJson]


class CardQuery(PageQuery):
    search = serializers.CharField(default="", allow_blank=True, max_length=200)
    vendor = serializers.CharField(default="", allow_blank=True, max_length=40)
    min_vram_gb = serializers.IntegerField(default=0, min_value=0, max_value=100_000)
    all = serializers.BooleanField(
        default=False, help_text="Also list the cards that this cluster does not have."
    )


class CardEdit(serializers.ModelSerializer[models.Card]):
    class Meta:
        model = models.Card
        fields: tuple[str, ...] = _EDITABLE


class NewCard(CardEdit):
    class Meta(CardEdit.Meta):
        fields = ("card", *_EDITABLE)
        extra_kwargs = {"card": {"source": "slug"}}


class InUse(APIException):
    status_code = 409
    default_code = "in_use"
    default_detail = "Nodes or rules use this card, so it cannot be deleted."


class CardsView(ClusterView):
    permission_classes = (AdminsWrite,)
    model_name = "card"

    def fields(self, card: models.Card) -> dict[str, Any]:
        view = self.cluster.listed.cards.get(card.slug) if self.cluster.listed else None
        return {
            **{name: getattr(card, name) for name in _EDITABLE},
            **card_fields(card.facts()),
            "gres_types": view.gres_types if view else (),
            "totals": CountsJson(**view.counts._asdict()) if view else None,
        }

    def reply(self, card: models.Card, status: int = 200) -> Response:
        return Response(CardReply(**freshness(self.cluster), **self.fields(card)), status)


class CardList(CardsView):
    @extend_schema(operation_id="cards_list", parameters=[CardQuery], responses=CardPage)
    def get(self, request: Request) -> Response:
        """The cluster's cards, smallest first."""
        query = checked(CardQuery(data=request.query_params)).validated_data
        cards = models.Card.objects.filter(
            Q(model__icontains=query["search"]) | Q(slug__icontains=query["search"]),
            vendor__icontains=query["vendor"],
            vram_mib__gte=query["min_vram_gb"] * 1024,
        )
        if not query["all"]:
            cards = cards.filter(slug__in=self.cluster.listed.cards if self.cluster.listed else ())
        ranked = sorted(cards, key=lambda card: card.facts().rank)
        return Response(CardPage(**self.page(ranked, query, lambda card: CardJson(**self.fields(card)))))

    @extend_schema(request=NewCard, responses={201: CardReply})
    def post(self, request: Request) -> Response:
        """Add a card that the catalog lacks."""
        return self.reply(checked(NewCard(data=request.data)).save(), 201)


class CardDetail(CardsView):
    @extend_schema(responses=CardReply)
    def get(self, request: Request, slug: str) -> Response:
        return self.reply(_card(slug))

    @extend_schema(request=CardEdit, responses=CardReply)
    def patch(self, request: Request, slug: str) -> Response:
        return self.reply(checked(CardEdit(_card(slug), data=request.data, partial=True)).save())

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        try:
            _card(slug).delete()
        except ProtectedError as error:
            raise InUse from error
        return Response(status=204)


def _card(slug: str) -> models.Card:
    card = models.Card.objects.filter(slug=slug).first()
    if card is None:
        raise NotFound(f'There is no card "{excerpt(slug)}".')
    return card
