"""Settings: config.toml, then THROUGHLINE_SECTION__KEY variables, then arguments."""

import os
import re
import tomllib
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from rag.core.config.paths import config_files, default_database, expanded
from rag.core.config.platforms import (
    ChannelSettings,
    FacebookSettings,
    GoogleSettings,
    InstagramSettings,
    LineSettings,
    OpenIdSettings,
)
from rag.core.config.profile import Profile, Share
from rag.core.config.server import AlertSettings, LogSettings, ServerSettings
from rag.core.config.validation import Listed, SettingsSection, deep_merge
from rag.core.errors import SettingsError
from rag.core.graph import TYPES

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CONFIG_VARIABLE = "THROUGHLINE_CONFIG"
PLACEHOLDERS = ("sources", "question", "history", "language", "refusal")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PREFIX = "THROUGHLINE_"
_DEVICE = r"^(auto|cpu|mps|cuda(:\d+)?)$"

SavedSection = Literal["llm", "answer", "desk", "alerts"]  # those that the database can hold
ExportFormat = Literal["jsonl", "parquet", "csv"]
ImagePolicy = Literal["handoff", "ask", "ignore"]
Language = Annotated[str, Field(pattern="^([a-z]{2}|zh-Hant)?$")]
Chunking = Literal["structural", "fixed", "semantic", "parent-child", "entries"]


class StoreSettings(SettingsSection):
    """Where the database is."""

    path: Path = Field(default_factory=default_database)

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return expanded(path).resolve()


class VectorSettings(SettingsSection):
    """How nearest vectors are found."""

    index: Literal["auto", "exact", "hnsw"] = "auto"
    signs_from: int = Field(50_000, ge=1)
    shortlist: int = Field(80, ge=1)
    hnsw_from: int = Field(0, ge=0)
    m: int = Field(16, ge=2)
    ef_construction: int = Field(200, ge=1)
    ef_search: int = Field(50, ge=1)


class EmbeddingSettings(SettingsSection):
    """Which model turns text into vectors. A prefix of None means the model's own."""

    model: str = Field(DEFAULT_EMBEDDER, min_length=1)
    device: str = Field("auto", pattern=_DEVICE)
    revision: str = ""
    quantised: bool = True
    query_prefix: str | None = None
    passage_prefix: str | None = None

    @field_validator("model")
    @classmethod
    def _canonical_name(cls, model: str) -> str:
        """Spell each model one way, since the file recognises its model by name."""
        folder = expanded(model)
        if folder.is_dir() or folder.is_absolute() or model.startswith(".") or "\\" in model:
            return str(folder.resolve())
        return model if "/" in model else f"sentence-transformers/{model}"

    def for_model(self, model: str | None) -> "EmbeddingSettings":
        """Return the settings for a model. The prefixes hold only for the one that these name."""
        other = EmbeddingSettings.checked({"model": model or self.model})
        kept = self.model_dump(include={"device", "quantised"})
        return self if other.model == self.model else other.replace(**kept)


class CrossEncoderSettings(SettingsSection):
    """Which model scores a passage against a question, for the gate and for quotes."""

    model: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1)
    multilingual_model: str = Field("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", min_length=1)
    device: str = Field("auto", pattern=_DEVICE)

    @property
    def multilingual(self) -> "CrossEncoderSettings":
        """The same, for the multilingual model."""
        return self.replace(model=self.multilingual_model)


class EntailmentSettings(SettingsSection):
    """Which model judges whether a passage supports a sentence, and the languages that it reads."""

    model: str = Field("cross-encoder/nli-deberta-v3-xsmall", min_length=1)
    device: str = Field("auto", pattern=_DEVICE)
    languages: Listed = ("en",)


class ReaderSettings(SettingsSection):
    """Which model marks the answer in a passage, and the languages that it reads."""

    model: str = "deepset/tinyroberta-squad2"
    languages: Listed = ("en",)


class TableSettings(SettingsSection):
    """A file of further measures, in the form of rag/tables/measures.toml."""

    measures: str = ""


class IngestSettings(SettingsSection):
    """How files become chunks."""

    chunking: Chunking = "structural"
    chunk_tokens: int = Field(256, ge=32)
    chunk_overlap: int = Field(32, ge=0)
    child_tokens: int = Field(64, ge=16)
    ocr: bool = True
    keep_versions: int = Field(3, ge=1)
    max_file_mb: float = Field(200, gt=0)
    max_unpacked_mb: float = Field(1000, gt=0)
    max_pages: int = Field(5000, ge=1)
    parse_timeout: float = Field(300, gt=0)
    clamd: str = ""

    @field_validator("clamd")
    @classmethod
    def _is_a_socket(cls, address: str) -> str:
        host, _, port = address.rpartition(":")
        if address and not (address[0] == "/" or (host and port.isdecimal() and int(port) < 2**16)):
            raise ValueError("it should be like /var/run/clamav/clamd.ctl or 127.0.0.1:3310")
        return address


class BackupSettings(SettingsSection):
    """The app's daily backups. With no folder, they go in one beside the database."""

    daily: bool = True
    folder: Path | None = None
    days: int = Field(7, ge=1)

    @field_validator("folder")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and expanded(folder).resolve()


class LlmSettings(SettingsSection):
    """The model server and its models. An empty `model` means none."""

    api: Literal["ollama", "openai"] = "ollama"
    api_key: SecretStr = SecretStr("")
    base_url: str = "http://127.0.0.1:11434"
    model: str = "granite4:micro-h"
    planning_model: str = ""
    vision_model: str = ""
    temperature: float = Field(0.1, ge=0, le=2)
    top_p: float = Field(0.9, gt=0, le=1)
    frequency_penalty: float = Field(0.0, ge=-2, le=2)
    stop: Listed = ()
    num_ctx: int = Field(4096, ge=512)
    max_tokens: int = Field(400, ge=1)
    thinks: Literal["auto", "yes", "no"] = "auto"
    thinking_tokens: int = Field(2000, ge=0)
    timeout: float = Field(120, gt=0)

    @field_validator("base_url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it should be an address such as http://127.0.0.1:11434")
        return url.rstrip("/")

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not ((text := key.get_secret_value().strip()).isascii() and text.isprintable()):
            raise ValueError("it should be one line of ASCII, with no curly quotes")
        return SecretStr(text)


class AnswerSettings(SettingsSection):
    """How questions are understood and answered. config.toml explains each value."""

    language: Language = ""
    template: str = ""
    plan: bool = True
    hyde: Listed = ()
    recall: bool = False
    min_faithfulness: Share = 0.9

    @field_validator("template")
    @classmethod
    def _has_its_placeholders(cls, template: str) -> str:
        found = set(PLACEHOLDER.findall(template))
        if unknown := sorted(found - set(PLACEHOLDERS)):
            raise ValueError(f"{{{unknown[0]}}} is none of {{{'}, {'.join(PLACEHOLDERS)}}}")
        if template.strip() and not found >= {"sources", "question"}:
            raise ValueError("it needs both {sources} and {question}")
        return template.strip()


class EnrichSettings(SettingsSection):
    """What models add to the graph. config.toml explains each value."""

    model: str = ""
    types: Listed = Field(TYPES[:6], min_length=1)
    max_entities: int = Field(10, ge=1)
    min_confidence: Share = 0.7
    max_tokens: int = Field(900, ge=1)
    ner_model: str = Field("dslim/bert-base-NER", min_length=1)


class DeskSettings(SettingsSection):
    """The fallback, users' images, and handoff to a person. config.toml explains each value."""

    fallback: str = ""
    images: ImagePolicy = "ask"
    image_scenarios: Listed = ()
    handoff: bool = False
    intents: Listed = ()
    fallbacks: int = Field(2, ge=1, le=10)
    code_word: str = ""
    pause_minutes: float = Field(60, gt=0, le=60 * 24 * 365)

    @field_validator("image_scenarios")
    @classmethod
    def _have_a_policy(cls, scenarios: tuple[str, ...]) -> tuple[str, ...]:
        parts = [[x.strip() for x in each.rpartition(":")[::2]] for each in scenarios]
        if not all(words and policy in get_args(ImagePolicy) for words, policy in parts):
            raise ValueError('each should be like "damaged: handoff", or end in ask or ignore')
        return tuple(map(": ".join, parts))


class ReviewSettings(SettingsSection):
    """Looking for conflicts and topics. config.toml explains each value."""

    automatic: bool = True
    cosine: Share = 0.6
    topic_entries: int = Field(5, ge=2)


class Settings(SettingsSection):
    """All settings. `Settings()` gives the defaults; `Settings.load()` reads the user's."""

    store: StoreSettings = Field(default_factory=StoreSettings)
    backup: BackupSettings = BackupSettings()
    vectors: VectorSettings = VectorSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    cross_encoder: CrossEncoderSettings = CrossEncoderSettings()
    entailment: EntailmentSettings = EntailmentSettings()
    reader: ReaderSettings = ReaderSettings()
    tables: TableSettings = TableSettings()
    ingest: IngestSettings = IngestSettings()
    search: Profile = Profile()
    answer: AnswerSettings = AnswerSettings()
    llm: LlmSettings = LlmSettings()
    enrich: EnrichSettings = EnrichSettings()
    desk: DeskSettings = DeskSettings()
    review: ReviewSettings = ReviewSettings()
    server: ServerSettings = ServerSettings()
    channels: ChannelSettings = ChannelSettings()
    line: LineSettings = LineSettings()
    facebook: FacebookSettings = FacebookSettings()
    instagram: InstagramSettings = InstagramSettings()
    google: GoogleSettings = GoogleSettings()
    openid: OpenIdSettings = OpenIdSettings()
    log: LogSettings = LogSettings()
    alerts: AlertSettings = AlertSettings()

    @classmethod
    def load(cls, config: str | Path | None = None, *, db: str | Path | None = None) -> Self:
        """Read config.toml, lay the environment over it, and `db` over that."""
        file = find_config(config)
        values = _read_config(file) if file else {}
        cls.checked(values, origin=str(file))
        for (section, key), variable in setting_variables().items():
            values = deep_merge(values, {section: {key: os.environ[variable]}})
            cls.checked(values, origin=variable)
        return cls.checked(deep_merge(values, {"store": {"path": db}} if db else {}))

    def llm_names(self) -> list[str]:
        """Name every LLM that is set, for any purpose."""
        names = (self.llm.model, self.llm.planning_model, self.llm.vision_model, self.enrich.model)
        return list(dict.fromkeys(filter(None, names)))

    def sign_in_names(self) -> dict[str, str]:
        """Name the providers that are set up for signing in, by their sections."""
        known = {"google": "Google", "line": "LINE", "facebook": "Facebook" * self.facebook.sign_in}
        known["openid"] = self.openid.name if self.openid.issuer else ""
        return {key: name for key, name in known.items() if name and getattr(self, key).client_id}

    def fingerprints(self) -> dict[str, str]:
        """Hash each section, so that two processes can compare settings without showing them."""
        sections = self.model_dump(mode="json").items()
        return {name: sha256(repr(values).encode()).hexdigest()[:12] for name, values in sections}


def setting_variables() -> dict[tuple[str, str], str]:
    """Name the THROUGHLINE_SECTION__KEY variables that are set, by their section and key."""
    found = {}
    for variable in sorted(os.environ):
        section, separator, key = variable.removeprefix(_PREFIX).lower().partition("__")
        if variable.startswith(_PREFIX) and separator:
            found[section, key] = variable
    return found


def find_config(named: str | Path | None) -> Path | None:
    """Return the settings file to use, passing over a config.toml of some other program."""
    if named := named or os.environ.get(CONFIG_VARIABLE):
        return Path(named)
    for file in config_files():
        sections = _read_config(file).keys()
        if not sections or any(
            get_close_matches(s, Settings.model_fields, 1, 0.8) for s in sections
        ):
            return file
    return None


def _read_config(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {file}: {error.strerror}.") from None
    except ValueError as error:
        is_escape = re.search("hex value|unescaped|scalar value", str(error), re.IGNORECASE)
        hint = " Put a path with backslashes in single quotes." if is_escape else ""
        raise SettingsError(f"{file} is not valid TOML in UTF-8: {error}.{hint}") from None
    for name, key in (("store", "path"), ("backup", "folder")):
        section = values.get(name)
        if isinstance(section, dict) and isinstance(section.get(key), str):
            section[key] = file.parent / expanded(section[key])
    return values
