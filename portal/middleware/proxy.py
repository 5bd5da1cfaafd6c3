"""Makes a request look as the user sent it, before a proxy passed it on."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import is_valid_path

from portal.access.refusals import is_browser
from portal.middleware import Handler

VIA_PROXY = "portal.via_proxy"
_MAX_HOPS = 10


def believe_trusted_proxies(get_response: Handler) -> Handler:
    networks = settings.TRUSTED_PROXIES

    @lru_cache(maxsize=4096)
    def read(address: str) -> tuple[str, bool]:
        """The address in its usual form, or "" if it is none, and whether it is a proxy's."""
        parsed = _parse(address)
        return (str(parsed), any(parsed in network for network in networks)) if parsed else ("", False)

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if not read(meta.get("REMOTE_ADDR", ""))[1]:
            return get_response(request)
        meta[VIA_PROXY] = True
        # Each proxy appends its peer. What stands left of the first stranger, that stranger wrote.
        for hop in reversed(meta.get("HTTP_X_FORWARDED_FOR", "").split(",")[-_MAX_HOPS:]):
            address, is_proxy = read(hop.strip()[:64])
            if address:
                meta["REMOTE_ADDR"] = address
            if not is_proxy:
                break
        if (scheme := _forwarded(request, "PROTO")) in ("http", "https"):
            meta["wsgi.url_scheme"] = scheme
        if host := _forwarded(request, "HOST"):
            meta["HTTP_HOST"] = host
        return get_response(request)

    return middleware


def use_public_address(get_response: Handler) -> Handler:
    """Links name GPU_PORTAL_URL, whatever the proxy did to the host name and the path."""
    public = settings.PUBLIC_ADDRESS
    assert public is not None

    def middleware(request: HttpRequest) -> HttpResponse:
        if public.sub_path and _has_prefix(request, public.sub_path):
            request.path_info = request.path_info.removeprefix(public.sub_path) or "/"
            request.path = public.sub_path + request.path_info
        meta = request.META
        if meta.get("HTTP_HOST") != public.authority:
            request.get_host()  # refuses a name that is not allowed
            meta["HTTP_HOST"] = public.authority
        # Only a proxy knows that a user came by plain HTTP. Redirecting on a guess would loop.
        if not (VIA_PROXY in meta and _forwarded(request, "PROTO") == "http"):
            meta["wsgi.url_scheme"] = public.scheme
        return get_response(request)

    return middleware


def _has_prefix(request: HttpRequest, sub_path: str) -> bool:
    if request.path_info != sub_path:
        return request.path_info.startswith(f"{sub_path}/")
    # "/gpus" is the front page without its slash, or the script /gpus/gpus once a proxy has stripped it.
    return is_browser(request) or not is_valid_path(sub_path)


def _forwarded(request: HttpRequest, name: str) -> str:
    return str(request.META.get(f"HTTP_X_FORWARDED_{name}", "")).partition(",")[0].strip().lower()


def _parse(address: str) -> IPv4Address | IPv6Address | None:
    try:
        parsed = ip_address(address)
    except ValueError:
        return None
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed
