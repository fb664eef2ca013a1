"""A stand-in for the Storage Write API, on grpcio and the compiled bigquery_write.proto.

It decodes each descriptor and row with Google's protobuf library, checks them against the table
of a catalog, and hands the rows to that. Another stand-in may make a WriteApi of its own catalog.
The address it prints is that of its REST side, which has the tables API and:

    GET  /_grpc          the address for BIGQUERY_EMULATOR_GRPC
    GET  /_rows/D.T      the rows as NDJSON, with values as Protobuf carries them
    GET  /_calls         each request's size, table, call and peer, and how many were open with it
    POST /_lag           a number: so many requests see a new or changed table as it was before
    POST /_idle          hours have passed, so a column's type can be changed, by jobs.query
    POST /_script        a JSON list of what the next requests do, in turn, in place of behaving:
        "early:CODE"  end the call with this status, before reading if it is new
        "error:CODE"  answer with this error                 "silent"  end with OK and no answer
        "late:CODE"   store, then end with this status       "drop"  store, then cut the connection
        "last"        behave, then end the call              "ok"    behave
        "wait"        behave, once another request is over

With WRITE_TLS=PEM_FILE, a key and its certificate, GET /_grpc_tls gives an address that has TLS.
A row with "refuse me" in it gets a row error, as does one that lacks a required column.
"""

import argparse
import base64
import contextlib
import copy
import itertools
import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import grpc
from bigquery_tables import (
    CHANGE_TYPE,
    SEQUENCE,
    Catalog,
    Default,
    answer_tables,
    fields_of,
    primary_key,
)
from bigquery_write_pb2 import AppendRowsRequest as Request
from bigquery_write_pb2 import AppendRowsResponse as Response
from faulty import Handler, Refusal, Reply, json_reply, serve
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, unknown_fields

Field = descriptor_pb2.FieldDescriptorProto
Code = grpc.StatusCode
DEFAULT_STREAM = r"projects/[^/]+/datasets/([^/]+)/tables/([^/]+)/streams/_default"
COLUMN_NAME_OPTION = 454943157
MAX_REQUEST_BYTES = 20_000_000
WIDER_TYPES = {"INTEGER": {"NUMERIC", "BIGNUMERIC"}, "NUMERIC": {"BIGNUMERIC"}}
PROTO_TYPES = {
    Field.TYPE_INT64: {"INT64", "INTEGER", "TIMESTAMP"},
    Field.TYPE_INT32: {"DATE"},
    Field.TYPE_DOUBLE: {"FLOAT64", "FLOAT"},
    Field.TYPE_BOOL: {"BOOL", "BOOLEAN"},
    Field.TYPE_BYTES: {"BYTES"},
    Field.TYPE_MESSAGE: {"RECORD", "STRUCT", "RANGE"},
    Field.TYPE_STRING: {
        "STRING",
        "NUMERIC",
        "BIGNUMERIC",
        "JSON",
        "TIME",
        "DATETIME",
        "GEOGRAPHY",
        "INTERVAL",
    },
}


class Invalid(Exception):
    pass


def is_repeated(field):
    return field.label == Field.LABEL_REPEATED


def column_name(field):
    options = unknown_fields.UnknownFieldSet(field.GetOptions())
    return next(
        (bytes(o.data).decode() for o in options if o.field_number == COLUMN_NAME_OPTION),
        field.name,
    )


def check_descriptor(message, columns):
    by_name = {column["name"].lower(): column for column in columns}
    for field in message.fields:
        column = by_name.get(column_name(field).lower())
        if not column:
            raise Invalid(
                "Input schema has more fields than BigQuery schema, "
                f"extra fields: '{column_name(field)}'"
            )
        if column["type"] not in PROTO_TYPES[field.type] or is_repeated(field) != (
            column.get("mode") == "REPEATED"
        ):
            raise Invalid(f"The proto field mismatched with BigQuery field at {field.name}")
        if column["type"] == "RANGE":
            check_descriptor(
                field.message_type,
                [{"name": n, **column["rangeElementType"]} for n in ("start", "end")],
            )
        elif field.message_type:
            check_descriptor(field.message_type, column["fields"])


def plain(value):
    if hasattr(value, "ListFields"):
        assert not unknown_fields.UnknownFieldSet(value)
        return {
            column_name(f): [plain(item) for item in v] if is_repeated(f) else plain(v)
            for f, v in value.ListFields()
        }
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def decode(table, request):
    file = descriptor_pb2.FileDescriptorProto(name="row.proto")
    file.message_type.append(request.proto_rows.writer_schema.proto_descriptor)
    pool = descriptor_pool.DescriptorPool()
    (descriptor,) = pool.AddSerializedFile(file.SerializeToString()).message_types_by_name.values()
    pseudo = [{"name": n, "type": "STRING"} for n in (CHANGE_TYPE, SEQUENCE) if primary_key(table)]
    check_descriptor(descriptor, fields_of(table) + pseudo)
    sent = set(map(column_name, descriptor.fields))
    meanings = request.missing_value_interpretations
    usual = request.default_missing_value_interpretation
    defaults = {
        column["name"]: Default(column["defaultValueExpression"])
        for column in fields_of(table)
        if "defaultValueExpression" in column
        and (
            column["name"] not in sent
            or meanings.get(column["name"], usual) == Request.DEFAULT_VALUE
        )
    }
    parse = message_factory.MessageFactory().GetPrototype(descriptor).FromString
    return [defaults | plain(parse(row)) for row in request.proto_rows.rows.serialized_rows]


def fault_in(table, row):
    if any(c.get("mode") == "REQUIRED" and c["name"] not in row for c in fields_of(table)):
        return "a required field is missing"
    if row.get(CHANGE_TYPE, "UPSERT") not in ("UPSERT", "DELETE"):
        return "bad change type"
    if not re.fullmatch(r"[0-9A-Fa-f]{1,16}(/[0-9A-Fa-f]{1,16}){0,3}", row.get(SEQUENCE, "0")):
        return "bad sequence number"
    return "as it asked" if "refuse me" in row.values() else None


def failure(code, message):
    return Response(error={"code": code.value[0], "message": message})


def cut(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    cut(source, sink)


class WriteApi:
    """Serves from the moment that it is made."""

    def __init__(self, catalog):
        self.catalog, self.state = catalog, threading.Condition()
        self.script, self.requests, self.connections = [], [], []
        self.streamed = set()
        self.lag, self.noticed, self.calls = 0, {}, itertools.count()
        method = grpc.stream_stream_rpc_method_handler(
            self.append_rows, Request.FromString, Response.SerializeToString
        )
        service = grpc.method_handlers_generic_handler(
            "google.cloud.bigquery.storage.v1.BigQueryWrite", {"AppendRows": method}
        )
        limit = ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)
        self.back = grpc.server(ThreadPoolExecutor(64), [service], options=[limit])
        self.front = socket.create_server(("127.0.0.1", 0))
        port = self.back.add_insecure_port("127.0.0.1:0")
        threading.Thread(target=self.relay, args=(port,), daemon=True).start()
        if "WRITE_TLS" in os.environ:
            pem = Path(os.environ["WRITE_TLS"]).read_bytes()
            credentials = grpc.ssl_server_credentials([(pem, pem)])
            self.tls_port = self.back.add_secure_port("127.0.0.1:0", credentials)
        self.back.start()

    def relay(self, port):
        """grpcio cannot be made to drop a connection, so clients reach it through this."""
        while True:
            client, server = self.front.accept()[0], socket.create_connection(("127.0.0.1", port))
            self.connections.append(client)
            for ends in (client, server), (server, client):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=ends, daemon=True).start()

    def as_noticed(self, name):
        table, (known, asked) = self.catalog.get(name), self.noticed.get(name, (None, 0))
        if asked < self.lag and fields_of(table or {}) != fields_of(known or {}):
            self.noticed[name] = known, asked + 1
            return known
        self.noticed[name] = table, 0
        return table

    def behave(self, name, request, context):
        with self.catalog.lock:
            table = self.as_noticed(name)
            if not table:
                context.abort(Code.NOT_FOUND, f"no table «{name.partition('.')[2]}»")
            try:
                rows, response = decode(table, request), Response()
            except Invalid as invalid:
                return failure(Code.INVALID_ARGUMENT, str(invalid))
            for index, row in enumerate(rows):
                if fault := fault_in(table, row):
                    response.row_errors.add(index=index, code=1, message=fault)
                    response.error.code = Code.INVALID_ARGUMENT.value[0]
            if not response.row_errors:
                self.catalog.store(name, rows)
                self.streamed.add(name)
                response.append_result.SetInParent()
            return response

    def respond(self, request, context, entry):
        with self.state:
            action, _, code = (self.script.pop(0) if self.script else "ok").partition(":")
            entry |= {"open": 1 + sum(not other["ended"] for other in self.requests)}
            self.requests.append(entry)
            if action == "wait":
                self.state.wait_for(lambda: any(r["ended"] for r in self.requests), timeout=1.5)
        if action == "error":
            return action, failure(Code[code], "as scripted")
        response = None
        if action not in ("early", "silent"):
            response = self.behave(entry["table"], request, context)
        if action == "drop":
            cut(*self.connections)
        if action in ("early", "late"):
            context.abort(Code[code], "as scripted")
        return action, response

    def append_rows(self, requests, context):
        call = {"call": next(self.calls), "peer": context.peer(), "ended": False}
        routing = unquote(dict(context.invocation_metadata()).get("x-goog-request-params", ""))
        with self.state:
            if self.script and self.script[0].startswith("early"):
                context.abort(Code[self.script.pop(0).partition(":")[2]], "as scripted")
        kinds = set()
        for number, request in enumerate(requests):
            fields = request.proto_rows.writer_schema.proto_descriptor.field
            kinds.add(any(field.name == CHANGE_TYPE for field in fields))
            if len(kinds) > 1:
                yield failure(Code.INVALID_ARGUMENT, "changes and plain rows on one connection")
                return
            name = re.fullmatch(DEFAULT_STREAM, request.write_stream)
            routed = number or routing == f"write_stream={request.write_stream}"
            if not name or not routed or request.HasField("offset"):
                context.abort(Code.INVALID_ARGUMENT, "not a routed request for a default stream")
            entry = call | {"table": ".".join(name.groups()), "bytes": request.ByteSize()}
            try:
                action, response = self.respond(request, context, entry)
            finally:
                with self.state:
                    entry["ended"] = True
                    self.state.notify_all()
            if response:
                yield response
            if action in ("silent", "last"):
                return

    def widen(self, statement):
        form = r"(?s)ALTER TABLE `(.+?)` ALTER COLUMN `(.+?)` SET DATA TYPE (.+)"
        name, column, wider = re.fullmatch(form, statement).groups()
        with self.catalog.lock:
            table = copy.deepcopy(self.catalog.get(name))
            field = next(field for field in fields_of(table) if field["name"] == column)
            if name in self.streamed or wider not in WIDER_TYPES.get(field["type"], ()):
                raise Refusal(400, "The table is being streamed to, or the type is not assignable")
            field["type"] = wider
            self.catalog.alter(name, table)
        return json_reply({"jobComplete": True})

    def answer(self, request):
        """For the REST side. None if the request is not for this stand-in."""
        match unquote(request.route).split("/")[1:]:
            case ["_grpc"]:
                return Reply(body=b"http://127.0.0.1:%d" % self.front.getsockname()[1])
            case ["_grpc_tls"]:
                return Reply(body=b"https://127.0.0.1:%d" % self.tls_port)
            case ["_calls"]:
                return json_reply(self.requests)
            case ["_script"]:
                self.script[:], self.requests[:] = json.loads(request.body), []
                return Reply()
            case ["_idle"]:
                self.streamed.clear()
                return Reply()
            case ["_lag"]:
                self.lag = json.loads(request.body)
                return Reply()
            case ["_rows", name]:
                with self.catalog.lock:
                    rows = self.catalog.rows(name)
                return Reply(body="".join(json.dumps(row) + "\n" for row in rows).encode())
        return answer_tables(request, self.catalog)


def main():
    api = WriteApi(Catalog())

    class Rest(Handler):
        def answer(self):
            if self.route.endswith("/queries"):
                return api.widen(json.loads(self.body)["query"])
            if reply := api.answer(self):
                return reply
            raise Refusal(404, "Not found")

    serve(Rest, argparse.ArgumentParser(description=__doc__))


if __name__ == "__main__":
    main()
