"""Takes a trusted proxy's word for who the user is. No session is made, so its word is needed each time."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control
from django.utils.crypto import constant_time_compare

from portal.access.campus_users import SignInRefused, apply_groups, campus_reader, campus_user
from portal.access.refusals import refuse
from portal.api.authentication import TOKEN
from portal.config.sign_in import group_names
from portal.middleware import Handler
from portal.middleware.proxy import VIA_PROXY
from portal.middleware.tokens import only_reads


def believe_user_header(get_response: Handler) -> Handler:
    headers = settings.PROXY_HEADERS
    assert headers is not None

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if VIA_PROXY not in meta or TOKEN in meta or not meta.get(headers.user):
            return get_response(request)
        if not constant_time_compare(meta.get("HTTP_X_PROXY_SECRET", ""), headers.secret):
            message = (
                "The proxy named a user, but its X-Proxy-Secret header does not match "
                "GPU_PORTAL_PROXY_SECRET. Ask an admin to give both the same value."
            )
            return refuse(request, 403, "permission_denied", message)
        listed = meta.get(headers.groups, "").encode("latin-1").decode(errors="replace")  # as WSGI has it
        groups = group_names(listed) if headers.groups else None
        try:
            if only_reads(request):
                request.user = campus_reader(meta[headers.user], groups)
            else:
                request.user = user = campus_user(meta[headers.user])
                apply_groups(user, groups)
        except SignInRefused as refusal:
            return refuse(request, 403, "permission_denied", str(refusal))
        response = get_response(request)
        patch_cache_control(response, private=True)  # no cookie tells a cache that it is one user's
        return response

    return middleware
