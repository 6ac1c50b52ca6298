"""Local servers that refuse what the hosted services are documented to refuse."""

import hashlib
import hmac
import io
import json
import re
from base64 import b64decode
from urllib.parse import quote, unquote

from PIL import Image

from test.brains.asking import SPIN
from test.support.local_server import LocalServer, Response

KEY = "sk-test/0123456789+abcdef"
AWS_KEY_ID, AWS_SECRET, AWS_TOKEN = "AKIATESTTESTTEST", "test/secret+0123", "test-session-token"
CLAUDE_ON_AWS = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-v1:0"
_COMMON = {"type", "enum", "const", "anyOf", "properties", "required", "additionalProperties"}
_COMMON |= {"items", "description"}


class RefusedError(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise RefusedError(message, status)


def nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for child in children + ([schema["items"]] if "items" in schema else []):
        yield from nodes(child)


def check_closed(schema, keywords):
    for node in nodes(schema):
        require(node.keys() <= keywords, f"Invalid schema: {node.keys() - keywords} not supported")
        require("type" in node or "anyOf" in node, "Invalid schema: no type")
        require("anyOf" not in node or "type" not in node, "Invalid schema: anyOf beside type")
        if node.get("type") == "object":
            require(node.get("additionalProperties") is False, "Invalid schema: an open object")
        require(node.get("type") != "array" or "items" in node, "Invalid schema: no items")


def check_claude_schema(schema):
    check_closed(schema, _COMMON)
    optional = sum(len(n.get("properties", ())) - len(n.get("required", ())) for n in nodes(schema))
    require(optional <= 24, "Schemas contains too many optional parameters")
    unions = sum("anyOf" in node for node in nodes(schema))
    require(unions <= 16, "Schemas contains too many parameters with union types")


def as_claude_writes(value, schema):
    """Claude 5.5 and earlier may skip an optional property that is listed before a required one.

    https://platform.claude.com/docs/en/build-with-claude/structured-outputs/earlier-models
    """
    if not isinstance(value, dict):
        return value
    for node in schema.get("anyOf", [schema]):
        listed, required = list(node.get("properties", ())), node.get("required", ())
        if value.keys() <= set(listed):
            last = max(map(listed.index, required), default=0)
            return {
                key: as_claude_writes(each, node["properties"][key])
                for key, each in value.items()
                if key in required or listed.index(key) >= last
            }
    return value


def check_turns(messages):
    roles = [message["role"] for message in messages]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles must alternate")


def check_effort(output, model):
    if "effort" in output:
        require("haiku-4-5" not in model, "This model does not support the effort parameter.")
        require(output["effort"] in ("low", "medium", "high", "xhigh", "max"), "no such effort")


class StrictServer(LocalServer):
    def __init__(self, text=SPIN, stop_reason=None):
        self.text = text
        self.stop_reason = stop_reason
        self.refusals = []
        self.takes_pictures = True
        self.pictures = []  # decoded
        self.schemas = []  # each one that it had to compile
        self.cache = set()
        self.cached_chars = []  # how much of each prompt it found in its cache
        super().__init__()

    def see(self, encoded, refusal):
        require(self.takes_pictures, refusal)
        picture = Image.open(io.BytesIO(b64decode(encoded, validate=True)))
        require(picture.format == "JPEG", "The image does not match its media type")
        self.pictures.append(picture)

    def read_through_the_cache(self, schema, blocks, looks_back):
        """`blocks` are (text, is a breakpoint). A cache entry holds the schema and whole blocks."""
        if schema not in self.schemas:
            self.schemas.append(schema)
        marks = [at for at, (_, is_marked) in enumerate(blocks) if is_marked]
        require(len(marks) <= 4, "A maximum of 4 blocks with a breakpoint may be provided")
        prefixes = [
            (json.dumps(schema), *(text for text, _ in blocks[: at + 1]))
            for at in range(len(blocks))
        ]
        tried = [
            prefixes[at] for mark in marks for at in range(max(mark - looks_back, 0), mark + 1)
        ]
        found = [len("".join(prefix[1:])) for prefix in tried if prefix in self.cache]
        self.cached_chars.append(max(found, default=0))
        self.cache.update(prefixes[mark] for mark in marks)

    def text_under(self, schema):
        check_claude_schema(schema)
        return self.text and json.dumps(as_claude_writes(json.loads(self.text), schema))

    def respond(self, request):
        try:
            require(request.headers["content-type"] == "application/json", "not JSON")
            return Response(self.answer(request, request.json))
        except RefusedError as refusal:
            self.refusals.append(str(refusal))
            return Response({"error": {"message": str(refusal)}}, refusal.status)


class StrictOpenAI(StrictServer):
    """gpt-5.6 and later; gpt-5, which cannot stop thinking; and gpt-4, which does not think."""

    def answer(self, request, asked):
        require(request.path == "/v1/chat/completions", "no such path", 404)
        require(request.headers.get("authorization") == f"Bearer {KEY}", "wrong key", 401)
        require("max_tokens" not in asked, "Unsupported parameter. Use 'max_completion_tokens'.")
        require(asked.get("temperature", 1) == 1, "Unsupported value: 'temperature'")
        known = {"model", "messages", "max_completion_tokens", "response_format"}
        if not asked["model"].startswith("gpt-4"):
            known.add("reasoning_effort")
        if asked["model"] == "gpt-5":
            is_on = asked.get("reasoning_effort") != "none"
            require(is_on, "Unsupported value: 'reasoning_effort' does not support 'none'")
        if asked["model"] in ("gpt-4", "gpt-5"):
            require(b"prompt_cache" not in request.content, "prompt_cache_options is not supported")
        known.add("prompt_cache_options")
        require(asked.keys() <= known, f"Unrecognized request argument: {asked.keys() - known}")
        require(asked["max_completion_tokens"] >= 16, "Could not finish the message")
        described = asked.get("response_format", {}).get("json_schema")
        if described:
            require(re.fullmatch(r"[\w-]{1,64}", described["name"]), "Invalid name")
            if described["strict"]:
                self.check_schema(described["schema"])
        blocks = [block for message in asked["messages"] for block in self.blocks_of(message)]
        if "prompt_cache_options" not in asked:
            blocks[-1] = (blocks[-1][0], True)
        self.read_through_the_cache(described, blocks, looks_back=0)
        message = {"role": "assistant", "content": self.text, "refusal": None}
        usage = {"prompt_tokens": 1000, "completion_tokens": 20}
        return {
            "choices": [{"message": message, "finish_reason": self.stop_reason or "stop"}],
            "usage": {**usage, "prompt_tokens_details": {"cached_tokens": 600}},
        }

    def blocks_of(self, message):
        content = message["content"]
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if part["type"] == "image_url":
                require(message["role"] == "user", "Image URLs are only allowed for role 'user'")
                kind, _, encoded = part["image_url"]["url"].partition(",")
                require(kind == "data:image/jpeg;base64", "Invalid image URL")
                self.see(encoded, "image_url is only supported by certain models.")
                continue
            require(part.keys() <= {"type", "text", "prompt_cache_breakpoint"}, "Unknown parameter")
            is_marked = part.get("prompt_cache_breakpoint") == {"mode": "explicit"}
            yield part["text"], is_marked and message["role"] != "assistant"

    def check_schema(self, schema):
        require(schema.get("type") == "object", "Invalid schema: the root must be an object")
        check_closed(schema, _COMMON | {"maxLength", "minItems", "maxItems"})
        for node in nodes(schema):
            keys = set(node.get("properties", ()))
            require(keys == set(node.get("required", ())), "Invalid schema: a key is optional")
            firsts = [
                next(iter(b["properties"])) for b in node.get("anyOf", ()) if b.get("properties")
            ]
            require(len(firsts) == len(set(firsts)), "Invalid schema: identical first keys")


class StrictAnthropic(StrictServer):
    def answer(self, request, asked):
        require(request.path == "/v1/messages", "no such path", 404)
        require(request.headers.get("x-api-key") == KEY, "invalid x-api-key", 401)
        require(request.headers.get("anthropic-version") == "2023-06-01", "no version")
        known = {"model", "max_tokens", "system", "messages", "output_config"}
        require(asked.keys() <= known, f"Extra inputs are not permitted: {asked.keys() - known}")
        require(asked.get("max_tokens", 0) >= 1, "max_tokens: Field required")
        check_turns(asked["messages"])
        blocks = asked["system"] + [b for message in asked["messages"] for b in message["content"]]
        for source in [block["source"] for block in blocks if block["type"] == "image"]:
            require((source["type"], source["media_type"]) == ("base64", "image/jpeg"), "no source")
            self.see(source["data"], "This model does not support image input.")
        texts = [(b["text"], "cache_control" in b) for b in blocks if b["type"] == "text"]
        require(all(text.strip() for text, _ in texts), "text blocks must be non-empty")
        output, text = asked.get("output_config", {}), self.text
        require(output.keys() <= {"effort", "format"}, "Extra inputs are not permitted")
        check_effort(output, asked["model"])
        if "format" in output:
            require(output["format"]["type"] == "json_schema", "no such format")
            text = self.text_under(output["format"]["schema"])
        self.read_through_the_cache(output.get("format"), texts, looks_back=20)
        thought = {"type": "thinking", "thinking": '{"call": {"fan.halt": {}}}'}
        usage = {"input_tokens": 300, "cache_creation_input_tokens": 100, "output_tokens": 20}
        return {
            "content": [thought, {"type": "text", "text": text}],
            "stop_reason": self.stop_reason or "end_turn",
            "usage": {**usage, "cache_read_input_tokens": 600},
        }


class StrictBedrock(StrictServer):
    """Checks requests against the service's own definition, which botocore ships."""

    def __init__(self, *arguments, **options):
        from botocore.session import Session

        self._converse = Session().get_service_model("bedrock-runtime").operation_model("Converse")
        super().__init__(*arguments, **options)

    def answer(self, request, asked):
        from botocore.validate import ParamValidator

        path = re.fullmatch(r"/model/([^/:]+)/converse", request.path)
        require(path, "no such path", 404)
        if request.headers.get("authorization") != f"Bearer {KEY}":
            self.check_signature(request)
        model = unquote(path[1])
        report = ParamValidator().validate({**asked, "modelId": model}, self._converse.input_shape)
        require(not report.has_errors(), report.generate_report())
        check_turns(asked["messages"])
        if "anthropic" not in model:
            require(b"cachePoint" not in request.content, "did not allow prompt caching", 403)
            require(
                "outputConfig" not in asked, "This model doesn't support the outputConfig field"
            )
        if "mistral" in model:
            require("system" not in asked, "This model doesn't support system messages.")
        output, text = asked.get("outputConfig", {}), self.text
        check_effort(output, model)
        if "textFormat" in output:
            described = output["textFormat"]["structure"]["jsonSchema"]
            text = self.text_under(json.loads(described["schema"]))
        texts = []
        for block in asked.get("system", []) + [b for m in asked["messages"] for b in m["content"]]:
            if "image" in block:
                refusal = "This model doesn't support the image content block that you provided."
                self.see(block["image"]["source"]["bytes"], refusal)
            elif "cachePoint" in block:
                texts[-1] = (texts[-1][0], True)
            else:
                require(block["text"].strip(), "The text field in the ContentBlock is blank.")
                texts.append((block["text"], False))
        self.read_through_the_cache(output.get("textFormat"), texts, looks_back=20)
        content = [{"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"text": text}]
        usage = {"inputTokens": 300, "cacheWriteInputTokens": 100, "outputTokens": 20}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": self.stop_reason or "end_turn",
            "usage": {**usage, "cacheReadInputTokens": 600},
        }

    def check_signature(self, request):
        """SigV4 from its specification, so that botocore is not checked against itself."""
        form = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        given = re.fullmatch(form, request.headers.get("authorization", ""))
        require(given, "no signature", 403)
        key_id, scope, names, signature = given.groups()
        require(key_id == AWS_KEY_ID and "/eu-west-1/bedrock/" in scope, "wrong scope", 403)
        headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
        digest = hashlib.sha256(request.content).hexdigest()
        canonical = "\n".join(["POST", quote(request.path), "", headers, names, digest])
        hashed = hashlib.sha256(canonical.encode()).hexdigest()
        signed = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, hashed])
        key = f"AWS4{AWS_SECRET}".encode()
        for part in [*scope.split("/"), signed]:
            key = hmac.digest(key, part.encode(), "sha256")
        require(key.hex() == signature, f"The signature does not match: {canonical}", 403)
