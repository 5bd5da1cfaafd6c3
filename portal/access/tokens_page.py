"""Where users make and revoke their own tokens."""

from datetime import timedelta
from typing import Any, cast

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from portal.models import ApiToken

MAX_LIVE_TOKENS = 20
_DAYS = [(1, "1 day"), (30, "30 days"), (90, "90 days"), (365, "1 year")]
_ENDED_SHOWN = 10


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    scope = forms.ChoiceField(label="What it may do")
    days = forms.TypedChoiceField(label="How long it lasts", choices=_DAYS, coerce=int, initial=90)

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.user = user
        cast(forms.ChoiceField, self.fields["scope"]).choices = [
            (scope.value, scope.label) for scope in ApiToken.scopes_for(user)
        ]

    def clean(self) -> None:
        # A reload sends the form again, with the number of what was then the user's newest token.
        newest, name = self.data.get("newest", ""), self.cleaned_data.get("name", "")
        if newest.isdecimal() and self.user.api_tokens.filter(pk__gt=newest[:18], name=name).exists():
            raise forms.ValidationError(
                f'You have already made the token "{name}". If it is lost, revoke it and make another.'
            )
        if sum(token.live for token in self.user.api_tokens.filter(revoked_at=None)) >= MAX_LIVE_TOKENS:
            raise forms.ValidationError(
                f"You have {MAX_LIVE_TOKENS} tokens, which is the limit. Revoke one before you make another."
            )

    def issue(self) -> str:
        name, scope, days = (self.cleaned_data[field] for field in ("name", "scope", "days"))
        expires_at = timezone.now() + timedelta(days)
        return ApiToken(user=self.user, name=name, scope=scope, expires_at=expires_at).issue()


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form, secret = TokenForm(user, request.POST if request.method == "POST" else None), ""
    if form.is_bound:
        with transaction.atomic():
            User.objects.select_for_update().get(pk=user.pk)  # a double click sends two at once
            if form.is_valid():
                # Shown in this reply, not after a redirect, so that it is stored nowhere.
                form, secret = TokenForm(user, None), form.issue()
    own = list(user.api_tokens.order_by("-pk"))
    shown = [each for each in own if each.live] + [each for each in own if not each.live][:_ENDED_SHOWN]
    context = {"form": form, "secret": secret, "tokens": shown, "newest": own[0].pk if own else 0}
    return render(request, "access/tokens.html", context, status=400 if form.errors else 200)


@login_required
@require_POST
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    token = get_object_or_404(cast(User, request.user).api_tokens, pk=number)
    ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())
    return redirect("tokens")
