"""The model file: a ZIP archive of a JSON manifest and the members that it refers to."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mbench.core.errors import InputError, format_exception, format_option, set_error_source
from mbench.core.files import write_atomically
from mbench.core.resources import get_available_memory
from mbench.core.text import quote_names
from mbench.pipeline.model import Predictor
from mbench.pipeline.model_card import ModelCard
from mbench.storage.model_codec import Decoder, Encoder
from mbench.storage.model_signature import MANIFEST, has_signature

FORMAT = 1
MAX_BYTES, MAX_MANIFEST_BYTES = 1 << 32, 1 << 28


def write_model(path: Path, card: ModelCard, predictor: Predictor) -> None:
    encoder = Encoder()
    manifest = {
        "format": FORMAT,
        "card": encoder.encode_value(card),
        "predictor": encoder.encode_value(predictor),
    }
    members = {MANIFEST: json.dumps(manifest, allow_nan=False).encode(), **encoder.members}
    if len(members[MANIFEST]) > MAX_MANIFEST_BYTES or sum(map(len, members.values())) > MAX_BYTES:
        raise InputError(f"the model exceeds the limit of {MAX_BYTES:,} bytes.", source=path)
    with write_atomically(path.resolve()) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def read_card(path: Path) -> ModelCard:
    """Read the card alone, which needs no third-party code."""
    with _open_archive(path) as (archive, manifest):
        return _decode_part(archive, manifest["card"], ModelCard, _reject_third_party)


def read_model(path: Path, trusted: set[str]) -> tuple[ModelCard, Predictor]:
    """Read a model. `trusted` names the types to load beyond those that skops trusts."""
    with _open_archive(path) as (archive, manifest):
        members = [archive.read(name) for name in archive.namelist() if name.endswith(".skops")]
        load = _create_loader(members, trusted) if members else _reject_third_party
        card = _decode_part(archive, manifest["card"], ModelCard, _reject_third_party)
        return card, _decode_part(archive, manifest["predictor"], Predictor, load)


@contextmanager
def _open_archive(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Open a model file, and report any failure to decode it as an `InputError`."""
    with set_error_source(path):
        if not path.is_file():
            raise InputError("no such model file.", parameter="model")
        if not has_signature(path) and not _has_manifest(path):
            hint = "A model is the file that `mbench fit` writes."
            raise InputError("this is not an mbench model.", parameter="model", hint=hint)
        try:
            with zipfile.ZipFile(path) as archive:
                _check_size(archive, min(MAX_BYTES, get_available_memory() // 2))
                _check_size(archive, MAX_MANIFEST_BYTES, MANIFEST)
                manifest = json.loads(archive.read(MANIFEST))
                _check_format(manifest["format"])
                yield archive, manifest
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the model file is truncated or damaged ({format_exception(error)[:200]}).",
                parameter="model",
                hint="Copy it again, or fit it again.",
            ) from error


def _has_manifest(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _check_size(archive: zipfile.ZipFile, limit: int, name: str | None = None) -> None:
    size = sum(each.file_size for each in archive.infolist() if name in (None, each.filename))
    if size > limit:
        message = f"the model unpacks to {size:,} bytes; the limit here is {limit:,}."
        raise InputError(message, parameter="model", value=size)


def _check_format(number: int) -> None:
    if number > FORMAT:
        message = f"the model has format {number}, and this mbench reads formats up to {FORMAT}."
        raise InputError(message, parameter="model", value=number, hint="Upgrade mbench.")


def _decode_part[T](
    archive: zipfile.ZipFile, node: Any, cls: type[T], load_third_party: Callable[[bytes], Any]
) -> T:
    unread = set(archive.namelist())

    def read_member(name: str) -> bytes:
        unread.remove(name)  # One use of each member keeps the memory within the checked size.
        return archive.read(name)

    if not isinstance(part := Decoder(read_member, load_third_party).decode_value(node), cls):
        raise TypeError(f"expected a {cls.__name__}")
    return part


def _reject_third_party(_content: bytes) -> Any:
    raise TypeError("unexpected third-party object")


def _create_loader(members: list[bytes], trusted: set[str]) -> Callable[[bytes], Any]:
    """Check all third-party members before any is loaded, and return the function that loads."""
    import skops.io

    types: set[str] = set()
    for content in members:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive, min(MAX_BYTES, get_available_memory() // 2) // len(members))
        try:
            types.update(skops.io.get_untrusted_types(data=content))
        except ImportError as error:
            raise _create_import_error(error) from error
    if unknown := sorted(types - trusted):
        raise InputError(
            f"the model holds third-party types, which may run code: {quote_names(unknown, 50)}.",
            parameter="trust",
            value=unknown,
            hint=f"If you trust its source, pass {format_option('trust', ','.join(unknown))}.",
        )

    def load_estimator(content: bytes) -> Any:
        try:
            return skops.io.loads(content, trusted=sorted(types))
        except (ImportError, AttributeError) as error:
            raise _create_import_error(error) from error

    return load_estimator


def _create_import_error(error: Exception) -> InputError:
    message = f"the model needs code that is not available: {format_exception(error)}."
    hint = f"Install its package, or pass its file as {format_option('plugin')}."
    return InputError(message, parameter="plugin", hint=hint)
