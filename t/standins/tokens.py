"""A stand-in for the servers that hand out cloud credentials. Faults are as in faulty.py.

Google: /token, which verifies a JWT against --public-key, STS at /v1/token, impersonation, and the
metadata server's paths. /subject is an identity provider.
AWS: STS at /, a container's endpoint at /container, an instance's IMDSv2 paths, and SSO's portal
and its /token.
Its own faults: "sts:CODE", an error of Amazon's STS, and "busy", a 429 that asks for an hour's rest.
GET /_said gives what the requests since its last use have said, apart from signatures.
Tokens are "SOURCE-N" and keys "TEMP-SOURCE-N", which the GCS and S3 stand-ins can check.
"""

import argparse
import base64
import itertools
import json
import re
import subprocess
import tempfile
import time
from email.message import Message
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

from faulty import Handler, Refusal, Reply, json_reply, serve
from sigv4 import check_signature, secret_of

ROLE = "arn:aws:iam::123456789012:role/lander"
GOOGLE_ACCOUNT = "/computeMetadata/v1/instance/service-accounts/default/"
INSTANCE_ROLES = "/latest/meta-data/iam/security-credentials/"
IMPERSONATE = "/v1/projects/-/serviceAccounts/lander@example.test:generateAccessToken"
TOKEN_TYPE = "urn:ietf:params:oauth:token-type:"
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
serial = itertools.count(1)
said = []


def require(condition, message):
    if not condition:
        raise Refusal(400, message)


def unpack(section):
    return base64.urlsafe_b64decode(section + "==")


def check_aws_proof(text, audience):
    """Does what Google and then AWS would, and returns the request without its signature."""
    proof = json.loads(unquote(text))
    url, headers = urlsplit(proof["url"]), Message()
    for header in proof["headers"]:
        headers[header["key"]] = header["value"]
    require(headers["x-goog-cloud-target-resource"] == audience, "wrong target resource")
    request = SimpleNamespace(
        command=proof["method"],
        route="/",
        query=dict(parse_qsl(url.query)),
        headers=headers,
        body=b"",
    )
    _, region, service = check_signature(request)
    require(headers["host"] == url.netloc == f"{service}.{region}.amazonaws.com", "wrong host")
    return proof | {"headers": sorted(name.lower() for name in headers)}


class Tokens(Handler):
    def answer(self):
        if self.route == "/_said":
            reply = json_reply(said)
            said.clear()
            return reply
        is_json = self.body.startswith(b"{")
        form = json.loads(self.body) if is_json else dict(parse_qsl(self.body.decode()))
        self.note(form)
        if self.fault.startswith("sts:"):
            error = f"<Error><Code>{self.fault[4:]}</Code><Message>as asked</Message></Error>"
            return Reply(400, f"<ErrorResponse>{error}</ErrorResponse>".encode())
        if self.fault == "busy":
            return Reply(429, headers={"Retry-After": 3600})
        if self.route == "/subject":
            require(self.headers["Metadata"] == "True", "the header Metadata is missing")
            return json_reply({"value": "web.identity+token"})
        if self.route == "/v1/token":
            return self.exchange(form)
        if self.route.startswith("/v1/projects/"):
            return self.impersonate(form)
        if self.route == "/computeMetadata/v1/project/project-id":
            return Reply(200, b"of-machine")
        if self.route == "/federation/credentials":
            return self.sso_keys()
        if self.route == "/token" and is_json:
            return self.sso_token(form)
        if self.route == "/token":
            return self.google_token(self.check_grant(form))
        if self.route == GOOGLE_ACCOUNT + "token":
            require(self.headers["Metadata-Flavor"] == "Google", "Metadata-Flavor is missing")
            return self.google_token("metadata")
        if self.route == "/":
            return self.assume_role(form)
        if self.route == "/container":
            require(self.headers["Authorization"] == "pod-token", "wrong container token")
            return json_reply(self.aws_keys("container", "Token"))
        return self.instance()

    def note(self, form):
        names = ("Metadata", "x-goog-user-project", "x-amz-sso_bearer_token")
        headers = {name: self.headers[name] for name in names if name in self.headers}
        kind, _, rest = self.headers.get("Authorization", "").partition(" ")
        # Without a serial number or a signature, which differ each time.
        who = re.sub(r"-\d+.*|/\d{8}/.*", "", rest)
        said.append([self.command, self.route, self.query, headers, f"{kind} {who}", form])

    def exchange(self, form):
        if form["grant_type"] == "refresh_token":
            client = "Basic " + base64.b64encode(b"client:s&cret").decode()
            require(self.headers["Authorization"] == client, "wrong client")
            require(form["refresh_token"] == "1//refresh", "Token has been revoked.")
            return self.google_token("user")
        require(
            form["grant_type"] == "urn:ietf:params:oauth:grant-type:token-exchange", "grant_type"
        )
        require(form["requested_token_type"] == TOKEN_TYPE + "access_token", "wrong token type")
        require(form["audience"].startswith("//iam.") and form["scope"], "wrong audience or scope")
        if form["subject_token_type"] == "urn:ietf:params:aws:token-type:aws4_request":
            form["subject_token"] = check_aws_proof(form["subject_token"], form["audience"])
        else:
            require(form["subject_token"].startswith("web.identity+token"), "invalid subject token")
        if "options" in form:
            form["options"] = json.loads(unquote(form["options"]))
        lifetime = str(self.server.options.lifetime)
        return json_reply({"access_token": f"federated-{next(serial)}", "expires_in": lifetime})

    def impersonate(self, form):
        source = re.fullmatch(r"Bearer (federated|user|account)-\d+", self.headers["Authorization"])
        if not source or unquote(self.route) != IMPERSONATE:
            raise Refusal(403, "Permission 'iam.serviceAccounts.getAccessToken' denied")
        require(form["scope"] == [SCOPE] and form["lifetime"].endswith("s"), "scope or lifetime")
        return json_reply({"accessToken": f"lander-{next(serial)}", "expireTime": self.expiry()})

    def sso_token(self, form):
        login = [form[name] for name in ("grantType", "clientId", "clientSecret", "refreshToken")]
        require(login == ["refresh_token", "client", "s&cret", "first"], "invalid_grant")
        return json_reply({"accessToken": "sso.new", "expiresIn": 3600, "refreshToken": "second"})

    def sso_keys(self):
        if self.headers["x-amz-sso_bearer_token"] not in ("sso.token", "sso.new"):
            raise Refusal(401, "Session token not found or invalid")
        require(self.query["account_id"] == "012345678901" and self.query["role_name"], "no access")
        keys = {k[0].lower() + k[1:]: v for k, v in self.aws_keys("sso", "SessionToken").items()}
        keys["expiration"] = int(time.time() + self.server.options.lifetime) * 1000
        return json_reply({"roleCredentials": keys})

    def expiry(self):
        return time.strftime("%FT%TZ", time.gmtime(time.time() + self.server.options.lifetime))

    def google_token(self, source):
        lifetime = self.server.options.lifetime
        return json_reply({"access_token": f"{source}-{next(serial)}", "expires_in": lifetime})

    def check_grant(self, form):
        if form["grant_type"] == "refresh_token":
            login = [form[name] for name in ("client_id", "client_secret", "refresh_token")]
            require(login == ["client", "s&cret", "1//refresh"], "Token has been revoked.")
            return "user"
        require(form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer", "grant_type")
        signed, _, signature = form["assertion"].rpartition(".")
        with tempfile.NamedTemporaryFile() as file:
            file.write(unpack(signature))
            file.flush()
            verify = ["openssl", "dgst", "-sha256", "-verify", self.server.options.public_key]
            result = subprocess.run(
                [*verify, "-signature", file.name],
                input=signed.encode(),
                capture_output=True,
                check=False,
            )
        require(result.returncode == 0, "Invalid JWT Signature.")
        header, claims = (json.loads(unpack(section)) for section in signed.split("."))
        require(header["alg"] == "RS256" and "@" in claims["iss"], "wrong header or issuer")
        require(claims["aud"] == "https://oauth2.googleapis.com/token", "wrong audience")
        require(claims["scope"].endswith(("/auth/cloud-platform", "/auth/iam")), "wrong scope")
        require(claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600, "wrong times")
        return "account"

    def aws_keys(self, source, token_name):
        key = f"TEMP-{source}-{next(serial)}"
        return {
            "AccessKeyId": key,
            "SecretAccessKey": secret_of(key),
            token_name: f"token+of/{key}",
            "Expiration": self.expiry(),
        }

    def assume_role(self, form):
        require(form["RoleArn"] == ROLE and form["RoleSessionName"], "no such role")
        if form["Action"] == "AssumeRole":
            require(check_signature(self)[2] == "sts", "wrong service")
        else:
            require(form["Action"] == "AssumeRoleWithWebIdentity", "no such action")
            require(form["WebIdentityToken"] == "web.identity+token", "invalid identity token")
        keys = "".join(f"<{k}>{v}</{k}>" for k, v in self.aws_keys("sts", "SessionToken").items())
        tag = form["Action"] + "Result"
        result = f"<{tag}><Credentials>{keys}</Credentials></{tag}>"
        return Reply(200, f"<Response>{result}</Response>".encode())

    def instance(self):
        if (self.command, self.route) == ("PUT", "/latest/api/token"):
            require(self.headers["X-aws-ec2-metadata-token-ttl-seconds"], "no lifetime")
            return Reply(200, b"session")
        require(self.headers["X-aws-ec2-metadata-token"] == "session", "IMDSv2 is required")
        if self.route == "/latest/meta-data/placement/availability-zone":
            return Reply(200, b"eu-west-1b")
        if self.route == INSTANCE_ROLES[:-1]:
            return Reply(200, b"lander")
        if self.route == INSTANCE_ROLES:
            return Reply(200, b"lander\n")
        require(self.route == INSTANCE_ROLES + "lander", "no such path")
        return json_reply(self.aws_keys("instance", "Token"))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--public-key", help="a PEM file")
parser.add_argument("--lifetime", type=int, default=3600, help="of what is handed out, in seconds")
serve(Tokens, parser)
