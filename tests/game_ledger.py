"""Every version of every game that the board's tabs held and its server stored, and the rules between them.

A version is known by its `edits`, which count the changes that each open copy of the game has made.
"""

import json
import threading
from dataclasses import dataclass

import chess

from annchess.interface.web.saved import SavedGames

LOG_VERSIONS = r"""{
    const setItem = Storage.prototype.setItem;
    Storage.prototype.setItem = function (key, value) {
        const isGame = /^annchess\.2\.(play|analyse|watch|review)$/.test(key);
        if (isGame && value !== this[key]) setItem.call(this, "versions", `${this.versions ?? ""}${value}\n`);
        setItem.call(this, key, value);
    };
}"""
"""A script after which a tab adds each version that it holds to `sessionStorage.versions`, one a line."""


@dataclass(frozen=True)
class Facts:
    """What only playing on or an edit may change in a game."""

    line: list
    """Each move of the main line, with its clock and its player."""
    result: str | None
    forfeit: dict | None
    seconds_spent: float | None
    """By the side to move, on this turn."""
    names: list
    dates: list


class Version:
    def __init__(self, record):
        self.id = record.get("id")
        self.kind = record["kind"]
        self.edits = record["edits"]
        self.key = frozenset(self.edits.items())
        tree = record["tree"]
        nodes = [tree["start"], *tree["nodes"]]
        self.start = tree["start"]["fen"]
        paths = [[]]
        for node in tree["nodes"]:
            paths.append([*paths[node["parent"]], node])
        self.lines = {tuple(node["san"] for node in path) for path in paths[1:]}
        self.is_empty = not self.lines and self.start == chess.STARTING_FEN
        tags = record["tags"]
        self.facts = Facts(
            line=[(node["uci"], node.get("clock"), node.get("by")) for node in paths[tree["end"]]],
            result=nodes[tree["end"]].get("result"),
            forfeit=record.get("forfeit"),
            seconds_spent=record["state"].get("clock", {}).get("spent"),
            names=[tags.get("White", ""), tags.get("Black", "")],
            dates=[tags.get("Date"), record["state"].get("began")],
        )

    def includes(self, other):
        """Whether this has every change that `other` has."""
        return all(self.edits.get(editor, 0) >= count for editor, count in other.edits.items())

    def is_over(self):
        board = chess.Board(self.start)
        for uci, *_ in self.facts.line:
            board.push_uci(uci)
        return bool(self.facts.forfeit) or board.is_game_over(claim_draw=True)


@dataclass
class Intent:
    """What the user has asked for, and so may have happened."""

    plays: bool = False
    """They have played on since the game was opened, or set it going."""
    edits: bool = False
    """They have just changed a main line, as by a takeback or a promotion."""
    deletes: bool = False
    """They have just deleted moves, or undone something."""


def check_change(before, after, intent):
    """Hold the step from one version of a game to the next to what the user asked for."""
    old, new = before.facts, after.facts
    assert after.start == before.start
    assert intent.deletes or after.lines >= before.lines, "moves are lost"
    if old.line:
        assert new.dates == old.dates
    if old.result or before.kind == "review":
        assert new == old, "a record has changed"
        return
    if intent.edits or intent.deletes:
        return
    assert new.line[: len(old.line)] == old.line, "the main line has changed"
    assert new.result is None or after.is_over(), "a result has come from nowhere"
    if len(old.line) >= 2:  # a side that has yet to move is named after whoever is chosen
        assert all(now.startswith(then) for then, now in zip(old.names, new.names, strict=True))
        assert new.names == old.names or (new.line, new.forfeit) != (old.line, old.forfeit)
    opponent_begins = before.kind == "play" and before.is_empty
    if not intent.plays and not opponent_begins:
        assert new.line == old.line, "a game has gone on by itself"
        assert (new.forfeit, new.seconds_spent) == (old.forfeit, old.seconds_spent), "a clock has run"


class Ledger:
    def __init__(self, monkeypatch):
        self.held = {}
        """The versions that any tab has held, by their keys."""
        self.writes = []
        """The id of a game's file and what it held after each save, or None after its deletion."""
        self.partings = 0
        """How often a game was stored under another id than the one that it was sent with."""
        lock = threading.Lock()
        save, delete = SavedGames.save, SavedGames.delete

        def noting_save(saved, game):
            with lock:
                id = save(saved, game)
                self.partings += id != game.id
                stored = json.loads((saved.folder / f"{id}.json").read_bytes())
                self.writes.append((id, Version(stored["game"])))
            return id

        def noting_delete(saved, id):
            with lock:
                delete(saved, id)
                self.writes.append((id, None))

        monkeypatch.setattr(SavedGames, "save", noting_save)
        monkeypatch.setattr(SavedGames, "delete", noting_delete)

    def note(self, before, after, intent):
        """Check the version that follows `before` in one view, and return whether it is the same game."""
        known = None if after.is_empty else self.held.get(after.key)
        if known:
            assert after.facts == known.facts, "a game has changed without an edit, as by being opened"
            assert after.lines == known.lines
        elif not after.is_empty:
            self.held[after.key] = after
        if before is None:
            return False
        # A copy that has parted from another tab's keeps its edits, but gets a new id.
        is_same_game = after.includes(before) and (after.id == before.id or bool(before.edits))
        if is_same_game and not known:
            check_change(before, after, intent)
        return is_same_game

    def check_files(self, deleted_ids):
        """Check all that the server wrote and that nothing is lost. Returns its files' versions by id."""
        files, deleted = {}, []
        for id, version in self.writes:
            earlier = files.pop(id, None)
            if version is None:
                assert id in deleted_ids
                deleted += [earlier] if earlier else []
                continue
            assert version.facts == self.held[version.key].facts
            assert version.lines == self.held[version.key].lines
            if earlier:
                assert version.includes(earlier), "one tab has overwritten another's changes"
                assert not earlier.facts.result or version.facts == earlier.facts
            files[id] = version
        for version in self.held.values():
            assert any(kept.includes(version) for kept in [*files.values(), *deleted]), version.lines
        return files
