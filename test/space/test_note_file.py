import json
import os
import stat
import threading

import pytest

from plexa_ros.core.errors import StorageError
from plexa_ros.space.note_file import NoteFile


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder/notes.json"


def write(path, *texts, remove=()):
    file = NoteFile(path)
    for text in texts:
        file.notebook.edit("operator", text)
    file.notebook.edit("operator", remove=remove)
    file.close()
    return [(note.id, note.text) for note in file.notebook.notes.entries]


def test_notes_and_their_ids_outlast_a_restart_in_a_private_file(path):
    write(path, "Clés: cuisine", "Gone.", remove=[2])

    assert write(path, "New.") == [(1, "Clés: cuisine"), (3, "New.")]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert json.loads(path.read_text())["format"] == 1


def test_a_damaged_file_is_kept_aside(path):
    write(path, "One.")
    path.write_bytes(damaged := path.read_bytes()[:-20])

    file = NoteFile(path)
    file.close()

    assert "notes.json.damaged-1" in file.troubles_at_start[0]
    assert path.with_name("notes.json.damaged-1").read_bytes() == damaged


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name: my robot\n", "not a file of notes"),
        ('{"kind": "plexa_ros notes", "format": 2}', "has format 2"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_and_left_alone(tmp_path, content, cause):
    (path := tmp_path / "notes.json").write_text(content)

    with pytest.raises(StorageError, match=cause):
        NoteFile(path)
    assert path.read_text() == content


def test_two_spaces_cannot_share_a_file(path):
    file = NoteFile(path)
    with pytest.raises(StorageError, match="another Space"):
        NoteFile(path)
    file.close()


def test_a_slow_or_full_disk_delays_no_edit_and_loses_no_stored_note(path, monkeypatch):
    write(path, "Old.")
    file, errors, may_fail = NoteFile(path), [], threading.Event()
    file.on_error = errors.append

    def hang_then_fail(_):
        may_fail.wait(30)
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", hang_then_fail)
        file.notebook.edit("brain", "New.")
        saved = file.save()
        assert not saved.done()
        may_fail.set()
        assert "No space left" in saved.result(30) in errors
        assert "Old." in path.read_text()
    file.close()

    assert write(path) == [(1, "Old."), (2, "New.")]
