"""A stand-in for S3 in us-east-1, with paths for buckets. Every bucket exists, except "missing".

The secret of the key K is "K-secret". Faults are as in faulty.py. Its own: "error-in-200";
"rewrite", which gives an object a new ETag just before its delete;
"vanish", which deletes it and answers 412, as SeaweedFS does if another delete came first; and
"race", which is S3's 409 for conditional writes that overlap, or "race-in-200". AWS says that a
multipart upload must then be started anew, but not what the old one answers: here, the same until
it is aborted. GET /_uploads counts the multipart uploads that are neither complete nor aborted.

PUT /_settings/BUCKET takes a JSON object. "versioning", "object-lock" and "lifecycle" are the XML
that those calls return; with "object-lock", uploads need a checksum. "demands" is a policy: headers
without which no object may begin. "etags": "bare" refuses an If-Match in quotes, as Ceph does, and
"lax" also ignores one without them. GET /_headers/BUCKET gives how each object was begun.
"""

import base64
import hashlib
import itertools
import json
from urllib.parse import quote_plus, unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from faulty import Handler, Refusal, Reply, json_reply, serve
from objects import Object, crc32c, page_of, store_parser
from sigv4 import check_signature

REGION = "us-east-1"
objects = {}
uploads = {}
settings = {}
begun = {}
SETTINGS = ("versioning", "object-lock", "lifecycle")
OPTIONS = ("x-amz-server-side-encryption", "x-amz-storage-class", "x-amz-acl")
upload_ids = (f"up+load/{n}" for n in itertools.count())


def tags(**leaves):
    return "".join(f"<{n}>{escape(str(v), {chr(34): '&quot;'})}</{n}>" for n, v in leaves.items())


def xml_reply(root, content, status=200):
    return Reply(status, f'<?xml version="1.0"?>\n<{root}>{content}</{root}>'.encode())


def etag_of(data, suffix=""):
    return f'"{hashlib.md5(data).hexdigest()}{suffix}"'


class S3(Handler):
    def refuse(self, refusal):
        reply = xml_reply("Error", tags(Code=refusal.code, Message=refusal.message), refusal.status)
        reply.headers["x-amz-bucket-region"] = REGION
        return reply

    def answer(self):
        if self.route == "/_uploads":
            return json_reply(len(uploads))
        if self.route.startswith("/_settings/"):
            settings[self.route.split("/")[2]] = json.loads(self.body)
            return Reply()
        if self.route.startswith("/_headers/"):
            return json_reply(begun.get(self.route.split("/")[2], {}))
        if check_signature(self)[1:] != [REGION, "s3"]:
            raise Refusal(400, "the region is wrong", "AuthorizationHeaderMalformed")
        if self.fault == "error-in-200":
            raise Refusal(200, "We encountered an internal error.", "InternalError")
        self.check_race()
        bucket, _, name = unquote(self.route[1:]).partition("/")
        if bucket == "missing":
            raise Refusal(404, "The specified bucket does not exist", "NoSuchBucket")
        self.settings = settings.get(bucket, {})
        if not name:
            return self.describe(bucket)
        if "uploads" in self.query or "uploadId" in self.query:
            return self.multipart((bucket, name))
        if self.command == "PUT":
            return self.put((bucket, name))
        if self.command == "DELETE":
            if self.fault == "rewrite":
                self.find((bucket, name)).version = '"rewritten"'
            if self.fault == "vanish":
                del objects[bucket, name]
                raise Refusal(412, "there is no such object", "PreconditionFailed")
            if not self.matches((bucket, name)):
                raise Refusal(412, "the ETag differs", "PreconditionFailed")
            objects.pop((bucket, name), None)
            return Reply(204)
        stored = self.find((bucket, name))
        headers = {"ETag": stored.version}
        if stored.checksum and self.headers["x-amz-checksum-mode"] and not self.headers["Range"]:
            headers["x-amz-checksum-crc32c"] = stored.checksum
        return stored.download(self.headers["Range"], headers)

    def check_race(self):
        upload = uploads.get(self.query.get("uploadId"), {}) if self.command == "POST" else {}
        status = {"race": 409, "race-in-200": 200}.get(self.fault, upload.get("raced"))
        if status:
            upload["raced"] = status
            raise Refusal(status, "A conflicting operation occurred.", "ConditionalRequestConflict")

    def find(self, key):
        if key not in objects:
            raise Refusal(404, "The specified key does not exist.", "NoSuchKey")
        return objects[key]

    def matches(self, key):
        wanted, etags = self.headers["If-Match"], self.settings.get("etags")
        if not wanted or (etags == "lax" and '"' not in wanted):
            return True
        version = self.find(key).version
        return wanted == (version.strip('"') if etags else version)

    def begin(self, key):
        if any(self.headers[name] != v for name, v in self.settings.get("demands", {}).items()):
            raise Refusal(403, "Access Denied", "AccessDenied")
        options = {n: v for n, v in self.headers.items() if n.startswith(OPTIONS)}
        begun.setdefault(key[0], {})[key[1]] = options

    def check_body(self):
        md5, crc = self.headers["Content-MD5"], self.headers["x-amz-checksum-crc32c"]
        if "object-lock" in self.settings and not md5 and not crc:
            raise Refusal(400, "Content-MD5 OR x-amz-checksum- is required", "InvalidRequest")
        if md5 and base64.b64decode(md5) != hashlib.md5(self.body).digest():
            raise Refusal(400, "The Content-MD5 did not match", "BadDigest")
        if crc and crc != crc32c(self.body):
            raise Refusal(400, "The CRC32C did not match", "BadDigest")

    def store(self, key, new):
        exists = self.headers["If-None-Match"] == "*" and key in objects
        checked = not self.server.options.ignore_preconditions
        if checked and (exists or not self.matches(key)):
            raise Refusal(412, "A precondition did not hold", "PreconditionFailed")
        objects[key] = new

    def put(self, key):
        self.begin(key)
        content_type = self.headers["Content-Type"]
        if self.headers["x-amz-copy-source"]:
            old = self.find(tuple(unquote(self.headers["x-amz-copy-source"])[1:].split("/", 1)))
            self.store(key, Object(old.data, etag_of(old.data), old.checksum, content_type))
            return xml_reply("CopyObjectResult", tags(ETag=objects[key].version))
        checksum = self.headers["x-amz-checksum-crc32c"]
        self.check_body()
        self.store(key, Object(self.body, etag_of(self.body), checksum, content_type))
        return Reply(headers={"ETag": objects[key].version})

    def multipart(self, key):
        if "uploads" in self.query:
            self.begin(key)
            upload_id = next(upload_ids)
            uploads[upload_id] = {"type": self.headers["Content-Type"]}
            return xml_reply("InitiateMultipartUploadResult", tags(UploadId=upload_id))
        upload = uploads.get(self.query["uploadId"])
        if upload is None:
            raise Refusal(404, "The specified upload does not exist.", "NoSuchUpload")
        if self.command == "PUT":
            self.check_body()
            upload[self.query["partNumber"], etag_of(self.body)] = self.body
            return Reply(headers={"ETag": etag_of(self.body)})
        reply = Reply(204)
        if self.command == "POST":
            listed = ElementTree.fromstring(self.body)
            data = b"".join(upload[p.findtext("PartNumber"), p.findtext("ETag")] for p in listed)
            self.store(key, Object(data, etag_of(data, f"-{len(listed)}"), "", upload["type"]))
            reply = xml_reply("CompleteMultipartUploadResult", tags(ETag=objects[key].version))
        del uploads[self.query["uploadId"]]
        return reply

    def describe(self, bucket):
        for name in SETTINGS:
            if name in self.query and name in self.settings:
                return xml_reply("Configuration", self.settings[name])
            if name in self.query:
                raise Refusal(404, "The configuration does not exist", "NoSuchConfiguration")
        return self.list_page(bucket)

    def list_page(self, bucket):
        prefix, after = self.query.get("prefix", ""), self.query.get("continuation-token", "")
        names, more = page_of(objects, bucket, prefix, after, self.server.options.page)
        content = tags(EncodingType="url", IsTruncated=str(more).lower())
        for name in names:
            stored = objects[bucket, name]
            entry = tags(
                Key=quote_plus(name, safe="/"),
                LastModified=stored.iso_time(),
                ETag=stored.version,
                Size=len(stored.data),
            )
            content += f"<Contents>{entry}</Contents>"
        if more:
            content += tags(NextContinuationToken=names[-1])
        return xml_reply("ListBucketResult", content)


serve(S3, store_parser(__doc__))
