"""A stand-in for an OAuth2 server that grants client credentials. Faults are as in faulty.py.

/token gives a JWT, signed with --key, to the client "lander" with the secret "s:cr=t&" in a Basic
header. Its subject is "lander-N". /keys has the key that a broker checks it with.
"""

import argparse
import base64
import itertools
import json
import subprocess
import time
from urllib.parse import parse_qsl

from faulty import Handler, json_reply, serve

serial = itertools.count(1)


def pack(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def openssl(*arguments, data=b""):
    return subprocess.run(
        ["openssl", *arguments], input=data, capture_output=True, check=True
    ).stdout


class Issuer(Handler):
    def answer(self):
        if self.route == "/keys":
            return self.keys()
        form = dict(parse_qsl(self.body.decode()))
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"lander:s:cr=t&").decode():
            return json_reply({"error": "invalid_client"}, 401)
        if form.get("grant_type") != "client_credentials":
            return json_reply({"error": "unsupported_grant_type"}, 400)
        return self.token(form.get("scope", ""))

    def keys(self):
        text = openssl("rsa", "-in", self.server.options.key, "-noout", "-modulus").decode()
        modulus = pack(bytes.fromhex(text.split("=")[1]))
        return json_reply({"keys": [{"kty": "RSA", "kid": "only", "n": modulus, "e": "AQAB"}]})

    def token(self, scope):
        """The scope decides whom it is for, as at most real servers."""
        now, lifetime = int(time.time()), self.server.options.lifetime
        claims = {"sub": f"lander-{next(serial)}", "aud": scope, "iat": now, "exp": now + lifetime}
        parts = ({"alg": "RS256", "kid": "only"}, {"iss": "issuer", **claims})
        signed = ".".join(pack(json.dumps(part).encode()) for part in parts)
        signature = openssl(
            "dgst", "-sha256", "-sign", self.server.options.key, data=signed.encode()
        )
        token = f"{signed}.{pack(signature)}"
        return json_reply({"access_token": token, "token_type": "Bearer", "expires_in": lifetime})


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--key", required=True, help="a PEM file with an RSA key")
parser.add_argument("--lifetime", type=int, default=3600, help="of a token, in seconds")
serve(Issuer, parser)
