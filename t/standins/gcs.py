"""A stand-in for Cloud Storage's JSON API. Every bucket exists, except "missing".

Faults are as in faulty.py. Its own: "keep-half" stores part of a resumable upload's chunk,
"slow-copy" makes a rewrite ask for another call, and "rewrite" gives an object a new generation
just before its delete.

PATCH /storage/v1/b/BUCKET sets a bucket's settings. Only its retention policy has any effect.
"""

import itertools
import json
import re
import time
from dataclasses import replace
from urllib.parse import unquote

from faulty import Handler, Refusal, Reply, json_reply, serve
from objects import Object, crc32c, page_of, store_parser

CHUNK_STEP = 256 << 10
objects = {}
sessions = []
settings = {}
generations = itertools.count(time.time_ns() // 1000)


def resource(bucket, name):
    stored = objects[bucket, name]
    return {
        "bucket": bucket,
        "name": name,
        "size": str(len(stored.data)),
        "generation": stored.version,
        "updated": stored.iso_time(),
        "crc32c": stored.checksum,
        "contentType": stored.content_type,
    }


def check_retention(bucket, name):
    own = settings.get(bucket, {})
    has_versions = own.get("versioning", {}).get("enabled")
    if (bucket, name) in objects and "retentionPolicy" in own and not has_versions:
        raise Refusal(403, f"Object '{bucket}/{name}' is subject to bucket's retention policy")


class Gcs(Handler):
    def answer(self):
        token = self.server.options.token
        if token and not re.fullmatch(f"Bearer {token}", self.headers.get("Authorization", "")):
            raise Refusal(401, "Invalid Credentials")
        if match := re.fullmatch("/storage/v1/b/([^/]+)", self.route):
            if self.command == "PATCH":
                settings[match[1]] = json.loads(self.body)
            return json_reply({"name": match[1]} | settings.get(match[1], {}))
        match = re.fullmatch(
            r"(/upload)?/storage/v1/b/([^/]+)/o(?:/([^/]+)(?:/(rewriteTo/b/\2|moveTo)/o/([^/]+))?)?",
            self.route,
        )
        if not match:
            raise Refusal(400, "no such call")
        upload, bucket, name, verb, target = (unquote(part or "") for part in match.groups())
        if bucket == "missing":
            raise Refusal(404, "The specified bucket does not exist.")
        if upload:
            return self.take_chunk() if self.command == "PUT" else self.upload(bucket)
        if not name:
            return self.list_page(bucket)
        if (bucket, name) not in objects:
            raise Refusal(404, f"No such object: {bucket}/{name}")
        if verb == "moveTo":
            return self.move(bucket, name, target)
        return self.rewrite(bucket, name, target) if target else self.use_object(bucket, name)

    def use_object(self, bucket, name):
        stored = objects[bucket, name]
        if self.command == "DELETE":
            if self.fault == "rewrite":
                stored.version += "0"
            if self.query.get("ifGenerationMatch", stored.version) != stored.version:
                raise Refusal(412, "the generation differs")
            check_retention(bucket, name)
            del objects[bucket, name]
            return Reply(204)
        if self.query.get("alt") != "media":
            return json_reply(resource(bucket, name))
        headers = {
            "x-goog-generation": stored.version,
            "x-goog-hash": f"md5=AAAAAAAAAAAAAAAAAAAAAA==, crc32c={stored.checksum}",
        }
        return stored.download(self.headers["Range"], headers)

    def check_generation(self, bucket, name, query):
        current = objects[bucket, name].version if (bucket, name) in objects else "0"
        ignore = self.server.options.ignore_preconditions
        if query.get("ifGenerationMatch", current) != current and not ignore:
            raise Refusal(412, "At least one of the pre-conditions you specified did not hold.")

    def store(self, bucket, metadata, data, query):
        name, checksum = metadata["name"], crc32c(data)
        self.check_generation(bucket, name, query)
        check_retention(bucket, name)
        if metadata.get("crc32c", checksum) != checksum:
            raise Refusal(400, "Provided CRC32C doesn't match calculated CRC32C.")
        content_type = metadata.get("contentType", "application/octet-stream")
        objects[bucket, name] = Object(data, str(next(generations)), checksum, content_type)
        return json_reply(resource(bucket, name))

    def upload(self, bucket):
        if self.query["uploadType"] == "media":
            return self.store(bucket, {"name": self.query["name"]}, self.body, self.query)
        if self.query["uploadType"] == "resumable":
            metadata = json.loads(self.body)
            self.check_generation(bucket, metadata["name"], self.query)
            sessions.append({"start": (bucket, metadata, self.query), "data": b""})
            location = f"{self.server.url}{self.route}?upload_id={len(sessions) - 1}"
            return Reply(headers={"Location": location})
        boundary = b"\r\n--" + self.headers.get_param("boundary").encode()
        parts = (b"\r\n" + self.body).split(boundary)[1:-1]
        metadata, data = (part.split(b"\r\n\r\n", 1)[1] for part in parts)
        return self.store(bucket, json.loads(metadata), data, self.query)

    def take_chunk(self):
        session = sessions[int(self.query["upload_id"])]
        if "done" in session:
            return session["done"]
        pattern = r"bytes (?:\*|(\d+)-(\d+))/(\d+)"
        first, last, total = re.fullmatch(pattern, self.headers["Content-Range"]).groups()
        if first:
            first, end, chunk = int(first), int(last) + 1, self.body
            if first > len(session["data"]) or end - first != len(chunk):
                raise Refusal(400, "Content-Range does not fit what has been uploaded")
            if end < int(total) and len(chunk) % CHUNK_STEP:
                raise Refusal(400, "a chunk must be a multiple of 256 KiB")
            if self.fault == "keep-half":
                chunk = chunk[: len(chunk) // 2]
            session["data"] += chunk[len(session["data"]) - first :]
        size = len(session["data"])
        if size < int(total):
            return Reply(308, headers={"Range": f"bytes=0-{size - 1}"} if size else {})
        bucket, metadata, query = session["start"]
        session["done"] = self.store(bucket, metadata, session.pop("data"), query)
        return session["done"]

    def rewrite(self, bucket, name, target):
        self.check_generation(bucket, target, self.query)
        if self.fault == "slow-copy" and "rewriteToken" not in self.query:
            return json_reply({"done": False, "rewriteToken": "go on+"})
        source = objects[bucket, name]
        version = str(next(generations))
        content_type = json.loads(self.body or "{}").get("contentType", source.content_type)
        objects[bucket, target] = Object(source.data, version, source.checksum, content_type)
        return json_reply({"done": True, "resource": resource(bucket, target)})

    def move(self, bucket, name, target):
        if self.command != "POST" or self.body:
            raise Refusal(400, "a move is a POST without a body")
        self.check_generation(bucket, target, self.query)
        check_retention(bucket, name)
        objects[bucket, target] = replace(
            objects.pop((bucket, name)), version=str(next(generations)), time=time.time()
        )
        return json_reply(resource(bucket, target))

    def list_page(self, bucket):
        prefix, after = self.query.get("prefix", ""), self.query.get("pageToken", "")
        listed = objects
        if "delimiter" in self.query:
            listed = {(b, n[: n.find("/", len(prefix)) + 1]) for b, n in objects}
        names, more = page_of(listed, bucket, prefix, after, self.server.options.page)
        if listed is objects:
            page = {"items": [resource(bucket, name) for name in names]} if names else {}
        else:
            page = {"prefixes": names}
        return json_reply(page | ({"nextPageToken": names[-1]} if more else {}))


parser = store_parser(__doc__)
parser.add_argument("--token", help="a regular expression that the bearer token must match")
serve(Gcs, parser)
