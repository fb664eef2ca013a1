"""Logs in with Google's or Amazon's own library: `google FILE` or `aws`. Loopback only."""

import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def require_loopback(url):
    if urlsplit(url).hostname != "127.0.0.1":
        sys.exit(f"refusing to call {url}")


def with_google(path):
    from google.auth import aws, identity_pool, impersonated_credentials
    from google.auth import external_account_authorized_user as external_user
    from google.auth.transport.requests import Request

    def request(url, *args, **options):
        require_loopback(url)
        return Request()(url, *args, **options)

    # The library's own loader would go on to ask Google for the project.
    info = json.loads(Path(path).read_text())
    if info["type"] == "impersonated_service_account":
        load = impersonated_credentials.Credentials.from_impersonated_service_account_info
        credentials = load(info, scopes=SCOPES)
    elif info["type"] == "external_account_authorized_user":
        credentials = external_user.Credentials.from_info(info)
    else:
        kind = aws if "environment_id" in info["credential_source"] else identity_pool
        credentials = kind.Credentials.from_info(info, scopes=SCOPES)
    credentials.refresh(request)


def with_aws():
    from botocore.session import Session

    session = Session()
    session.register("before-send", lambda request, **_: require_loopback(request.url))
    session.get_credentials().get_frozen_credentials()


{"google": with_google, "aws": with_aws}[sys.argv[1]](*sys.argv[2:])
