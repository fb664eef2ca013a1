"""A stand-in for Confluent's Schema Registry, in memory. Faults are injected as in faulty.py.

It compares schemas as text, and its only compatibility rule is that an Avro record's new field
needs a default. With --old, a reply by id does not name a subject, and an id that the subject
lacks is unknown.
"""

import argparse
import base64
import json
import re
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import unquote

import faulty

LEVEL = re.compile("NONE|(BACKWARD|FORWARD|FULL)(_TRANSITIVE)?")


def refusal(code, message):
    return faulty.Refusal(int(str(code)[:3]), message, code)


class Context:
    def __init__(self, name):
        self.name = name
        self.prefix = "" if name == "." else f":{name}:"
        self.schemas = []  # the id is the place, from 1
        self.subjects = {}  # name: the ids of its versions
        self.deleted = set()
        self.levels = {None: "BACKWARD"}

    def versions(self, subject, deleted_too=False):
        numbers = range(1, len(self.subjects.get(subject, [])) + 1)
        return [n for n in numbers if deleted_too or (subject, n) not in self.deleted]

    def by_id(self, number):
        schema = self.schemas[number - 1]
        guid = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(schema))
        return {**{k: v for k, v in schema.items() if v and v != "AVRO"}, "guid": str(guid)}

    def by_version(self, subject, version):
        number = self.subjects[subject][version - 1]
        place = {"subject": self.prefix + subject, "version": version, "id": number}
        return {**place, **self.by_id(number)}

    def holders(self, number):
        return [
            {"subject": self.prefix + subject, "version": numbers.index(number) + 1}
            for subject, numbers in self.subjects.items()
            if number in numbers
        ]

    def level(self, subject):
        return self.levels.get(subject, self.levels[None])


contexts = {".": Context(".")}


def context_named(name):
    return contexts.setdefault(name, Context(name))


def all_contexts():
    return [contexts[name] for name in sorted(contexts)]


def field_names(schema):
    parsed = json.loads(schema["schema"]) if schema.get("schemaType", "AVRO") == "AVRO" else None
    fields = parsed.get("fields", []) if isinstance(parsed, dict) else []
    return {field["name"]: "default" in field for field in fields}


def as_descriptor(context, schema):
    """The base64 FileDescriptorProto of .proto text, named "default" as Confluent names it."""
    with tempfile.TemporaryDirectory() as directory:
        pending = [("default", schema)]
        while pending:
            name, each = pending.pop()
            Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
            Path(directory, name).write_text(each["schema"])
            for reference in each.get("references", []):
                other = context.by_version(reference["subject"], reference["version"])
                pending.append((reference["name"], other))
        subprocess.run(["protoc", "-oset", "default"], cwd=directory, check=True)
        packed = Path(directory, "set").read_bytes()
    header = next(i for i in range(1, 6) if packed[i] < 0x80) + 1
    return base64.b64encode(packed[header:]).decode()


class Registry(faulty.Handler):
    def refuse(self, refused):
        code = refused.code if isinstance(refused.code, int) else refused.status
        return faulty.json_reply({"error_code": code, "message": refused.message}, refused.status)

    def check_credentials(self):
        options = self.server.options
        wanted = dict(header.split("=", 1) for header in options.header)
        if options.basic:
            wanted["Authorization"] = "Basic " + base64.b64encode(options.basic.encode()).decode()
        if options.bearer:
            wanted["Authorization"] = "Bearer " + options.bearer
        if any(self.headers.get(name) != value for name, value in wanted.items()):
            raise refusal(401, "Unauthorized")
        if options.audience:
            claims = re.fullmatch(r"Bearer .+\.(.+)\..+", self.headers.get("Authorization", ""))
            audience = claims and json.loads(base64.urlsafe_b64decode(claims[1] + "=="))["aud"]
            if audience != options.audience:
                raise refusal(401, "Unauthorized")

    def answer(self):
        self.check_credentials()
        name, route = re.fullmatch("(?:/contexts/([^/]+))?(.*)", self.route).groups()
        self.context = context_named(name or ".")
        self.is_scoped = name is not None
        self.deleted_too = self.query.get("deleted", "").lower() == "true"
        for pattern, action in ROUTES:
            if match := re.fullmatch(pattern.replace("*", "([^/]+)"), f"{self.command} {route}"):
                parts = (part and self.enter(unquote(part)) for part in match.groups())
                return faulty.json_reply(action(self, *parts))
        raise refusal(404, "HTTP 404 Not Found")

    def enter(self, subject):
        """Turns to the context that a subject names, if any, and returns the rest of it."""
        if match := re.fullmatch(r":(\.[^:]*):(.*)", subject):
            self.context = context_named(match[1])
            return match[2]
        return subject

    def posted(self):
        body = json.loads(self.body)
        for reference in body.get("references") or []:
            if reference["version"] not in self.context.versions(reference["subject"]):
                raise refusal(42201, "Invalid schema: a reference is not registered")
        return {
            "schema": body["schema"],
            "schemaType": body.get("schemaType") or "AVRO",
            "references": body.get("references") or [],
            "ruleSet": body.get("ruleSet"),
        }

    def formatted(self, schema):
        mode = self.server.options.descriptors
        if self.query.get("format") == "serialized" and mode == "refuse":
            raise refusal(501, "format is not supported")
        is_text = schema.get("schemaType") == "PROTOBUF" and " " in schema["schema"]
        if self.query.get("format") == "serialized" and mode == "serve" and is_text:
            return {**schema, "schema": as_descriptor(self.context, schema)}
        return schema

    def holders(self, number):
        """The id's versions, in the context that the parameter `subject` leads to."""
        subject = self.enter(self.query.get("subject", ""))
        is_default = self.context.name == "."
        for context in all_contexts() if is_default else [self.context]:
            if number in context.subjects.get(subject, []):
                self.context = context
                break
        else:
            if subject and (self.server.options.old or not is_default):
                raise refusal(40403, f"Schema {number} not found")
        if found := self.context.holders(number):
            return sorted(found, key=lambda each: each["subject"] != self.context.prefix + subject)
        raise refusal(40403, f"Schema {number} not found")

    def get_id(self, number):
        holder = self.holders(int(number))[0]
        schema = self.formatted(self.context.by_id(int(number)))
        return schema if self.server.options.old else {**schema, **holder}

    def places(self, guid):
        return [
            {"context": context.name, "id": number}
            for context in all_contexts()
            for number in range(1, len(context.schemas) + 1)
            if context.by_id(number)["guid"] == guid
        ]

    def get_guid(self, guid):
        for place in self.places(guid):
            self.context = contexts[place["context"]]
            return self.formatted(self.context.by_id(place["id"]))
        raise refusal(40403, f"Schema {guid} not found")

    def list_subjects(self):
        return sorted(
            context.prefix + subject
            for context in ([self.context] if self.is_scoped else all_contexts())
            for subject in context.subjects
            if context.versions(subject, self.deleted_too)
        )

    def list_versions(self, subject):
        if versions := self.context.versions(subject, self.deleted_too):
            return versions
        raise refusal(40401, f"Subject '{subject}' not found.")

    def get_version(self, subject, version):
        versions = self.list_versions(subject)
        number = versions[-1] if version in ("latest", "-1") else int(version)
        if number not in versions:
            raise refusal(40402, f"Version {version} not found.")
        return self.formatted(self.context.by_version(subject, number))

    def delete_version(self, subject, version):
        self.context.deleted.add((subject, self.get_version(subject, version)["version"]))
        return int(version)

    def delete_subject(self, subject):
        """For good, so that its versions start at 1 again."""
        return self.context.subjects.pop(subject)

    def find(self, subject, schema):
        for version in self.context.versions(subject):
            found = self.context.by_version(subject, version)
            if self.context.schemas[found["id"] - 1] == schema:
                return found
        return None

    def look_up(self, subject):
        self.list_versions(subject)
        if found := self.find(subject, self.posted()):
            return found
        raise refusal(40403, "Schema not found")

    def test(self, subject, version=None):
        messages = []
        if version or (self.context.versions(subject) and self.context.level(subject) != "NONE"):
            old = field_names(self.get_version(subject, version or "latest"))
            messages = [
                f"READER_FIELD_MISSING_DEFAULT_VALUE: {name}"
                for name, has_default in field_names(self.posted()).items()
                if name not in old and not has_default
            ]
        return {"is_compatible": not messages, "messages": messages}

    def register(self, subject):
        schema = self.posted()
        if not self.find(subject, schema):
            if messages := self.test(subject)["messages"]:
                raise refusal(40901, f"Schema being registered is incompatible: {messages}")
            if schema not in self.context.schemas:
                self.context.schemas.append(schema)
            number = self.context.schemas.index(schema) + 1
            self.context.subjects.setdefault(subject, []).append(number)
        return self.find(subject, schema)

    def get_level(self, subject):
        if subject not in self.context.levels and self.query.get("defaultToGlobal") != "true":
            raise refusal(40408, "Subject does not have subject-level compatibility configured")
        return {"compatibilityLevel": self.context.level(subject)}

    def set_level(self, subject):
        level = json.loads(self.body)["compatibility"]
        if not LEVEL.fullmatch(level):
            raise refusal(42203, "Invalid compatibility level")
        self.context.levels[subject] = level
        return {"compatibility": level}


ROUTES = [
    ("POST /_forget", lambda request: contexts.pop(request.context.name).name),
    ("GET /schemas/types", lambda _: ["AVRO", "JSON", "PROTOBUF"]),
    ("GET /schemas/ids/*", Registry.get_id),
    ("GET /schemas/ids/*/versions", lambda request, number: request.holders(int(number))),
    ("GET /schemas/guids/*", Registry.get_guid),
    ("GET /schemas/guids/*/ids", Registry.places),
    ("GET /subjects", Registry.list_subjects),
    ("GET /subjects/*/versions", Registry.list_versions),
    ("GET /subjects/*/versions/*", Registry.get_version),
    ("DELETE /subjects/*/versions/*", Registry.delete_version),
    ("DELETE /subjects/*", Registry.delete_subject),
    ("POST /subjects/*", Registry.look_up),
    ("POST /subjects/*/versions", Registry.register),
    ("POST /compatibility/subjects/*/versions(?:/*)?", Registry.test),
    ("GET /config(?:/*)?", Registry.get_level),
    ("PUT /config(?:/*)?", Registry.set_level),
]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--basic", metavar="USER:PASSWORD")
    parser.add_argument("--bearer", metavar="TOKEN")
    parser.add_argument("--audience", help="of a JWT, whose signature is not checked")
    parser.add_argument("--header", metavar="NAME=VALUE", action="append", default=[])
    parser.add_argument("--descriptors", choices=["ignore", "serve", "refuse"], default="ignore")
    parser.add_argument("--old", action="store_true")
    faulty.serve(Registry, parser)
