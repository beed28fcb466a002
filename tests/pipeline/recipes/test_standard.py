"""The standard recipe on a real cluster."""

import io
import json
from dataclasses import replace
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import pytest
from small_model import material_nnue

from annchess import Limit, accuracy, build_player, load_games
from annchess.cluster.store.store import Store
from annchess.interface.report.run import write_report
from annchess.kernel.convert import position_of
from annchess.models.about import RatingRange
from annchess.models.library import load_model
from annchess.pipeline.data.dataset import Dataset, read_shard
from annchess.pipeline.preprocess.preprocess import preprocess
from annchess.pipeline.preprocess.settings import PreprocessSettings
from annchess.pipeline.recipes.standard.base import key_inputs, resolved
from annchess.pipeline.recipes.standard.network_patterns import can_mate
from annchess.pipeline.recipes.standard.settings import StandardSettings
from annchess.pipeline.train import train
from annchess.pipeline.training.batch_plan import DataSplit, examples_in, plan_batches
from annchess.policies.standard.parts import StandardParts
from annchess.policies.standard.shared_weights import sizes_of
from annchess.support.errors import AnnchessError, InputError
from annchess.support.folders import PACKAGE_DATA

FORMATS = Path(__file__).parents[2] / "formats" / "v1"
SMALL = StandardSettings(
    width=16,
    square_width=4,
    channels=4,
    move_width=16,
    batch=32,
    passes=1,
    replicas=2,
    reserved=0.3,
    epochs=5,
)


@pytest.fixture(scope="module", autouse=True)
def short_final_measure():
    """No test here reads the accuracy of a model that looks ahead, which takes a search in each position."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("annchess.pipeline.training.held_out._POSITIONS_WITH_LOOKAHEAD", 200)
        yield


@pytest.fixture(scope="module")
def store(cluster, tmp_path_factory):
    store = Store(str(tmp_path_factory.mktemp("standard")))
    settings = PreprocessSettings(held_out=0.1, max_games=200)
    preprocess([str(PACKAGE_DATA / "demo.pgn.zst")], store, settings, cluster=cluster, games_only=True)
    return store


def test_a_pass_assigns_each_position_once_and_none_that_is_kept_back(store):
    dataset = Dataset.open(store)
    data_split, (shard,) = DataSplit(dataset.split, 0.3), dataset.shards
    games = read_shard(store, shard)
    assignments = [
        assignment for round_ in plan_batches(SMALL.schedule(dataset), 2, seed=0) for assignment in round_
    ]
    assigned = np.concatenate(
        [
            examples_in(store, data_split, assignment, np.random.default_rng(0)).rows
            for assignment in assignments
        ]
    )
    game, ply = assigned["game"] % len(games), assigned["ply"]
    assert not (data_split.held_out(games) | data_split.reserved(games))[game].any()
    wanted = data_split.shared(games)[games.game_of_move()] & (games.ply_of_move() >= 8)
    assert sorted((games.offsets[game] + ply)[ply >= 8]) == np.flatnonzero(wanted).tolist()


@pytest.fixture(scope="module")
def three_kinds(cluster, tmp_path_factory):
    """A store with as many games of online 1000s, of online 2000s, and of 1200s over the board."""
    tmp_path = tmp_path_factory.mktemp("kinds")
    players = [("https://lichess.org/x", 1000), ("https://lichess.org/x", 2000), ("London", 1200)]
    text = ""
    for number in range(90):
        site, elo = players[number % 3]
        game = chess.pgn.read_game(io.StringIO(greedy_game(np.random.default_rng(number))))
        game.headers.update(Site=site, WhiteElo=str(elo), BlackElo=str(elo))
        text += f"{game}\n\n"
    (tmp_path / "games.pgn").write_text(text)
    store = Store(str(tmp_path / "store"))
    preprocess(
        tmp_path / "games.pgn", store, PreprocessSettings(held_out=0), cluster=cluster, games_only=True
    )
    return store


def test_a_focus_keeps_weaker_online_players_and_a_third_of_the_rest(three_kinds):
    def shown(focus):
        schedule = replace(SMALL, focus=focus, reserved=0.001).schedule(Dataset.open(three_kinds))
        assignment = [piece for round_ in plan_batches(schedule, 1, seed=0) for piece in round_[0]]
        examples = examples_in(three_kinds, schedule.data_split, assignment, np.random.default_rng(0))
        return np.array([np.count_nonzero(examples.contexts["elo"] == elo) for elo in (1000, 2000, 1200)])

    assert shown(1600) / shown(0) == pytest.approx([1, 1 / 3, 1 / 3], abs=0.06)


@pytest.mark.parametrize(("lookahead", "least", "most"), [(0, 0.2, 0.6), (600, 0.1, 0.7)])
def test_a_focus_also_thins_the_patterns_of_the_networks(three_kinds, small, cluster, lookahead, least, most):
    settings = StandardSettings(
        base=small.model, networks_only=True, lookahead=lookahead, reserved=0.9, epochs=1, book_plies=0
    )

    def patterns(focus):
        trained = train(
            three_kinds, f"focus-{focus}-{lookahead}", replace(settings, focus=focus), cluster=cluster
        )
        return trained.record.figures["patterns"]

    # Nobody is rated below 500, and a third of the players are online and below 1600.
    focused = patterns(1600)
    # Rare slots lose their few patterns altogether, and the more so in a small sample.
    assert least < focused / patterns(0) < most
    assert focused > 1.3 * patterns(500)


@pytest.fixture(scope="module")
def small(store, cluster):
    return train(store, "small", SMALL, cluster=cluster)


def test_it_learns_and_counts_only_trained_networks(small):
    assert small.held_out_top1 > 0.2  # a random move scores 0.06
    about = load_model(small.model).about
    assert 0 < small.trained == np.count_nonzero(about.slots["patterns"]) == 1856 - small.fallbacks < 1856
    assert about.replicas == 2


def test_it_resumes_past_a_damaged_checkpoint(small, store, cluster):
    model = store.get_plain("models/small.annchess")
    newest = max(name for name in store.list(small.record.folder) if "/checkpoints/" in name)
    store.put_plain(newest, store.get_plain(newest)[:-100])
    store.delete("models/small.annchess")
    again = train(store, "small", SMALL, cluster=cluster)
    assert again.trained == 0
    assert any("damaged" in failure for failure in again.record.failures)
    assert store.get_plain("models/small.annchess") == model


def biased_game(random, liking):
    board = chess.Board()
    while len(board.move_stack) < 30 and (moves := list(board.legal_moves)):
        view = 0 if board.turn else 56
        likings = [liking[move.from_square ^ view, move.to_square ^ view] for move in moves]
        board.push(moves[np.argmax(likings + random.gumbel(size=len(moves)))])
    return str(chess.pgn.Game.from_board(board))


def test_the_networks_learn_a_bias_for_each_move_that_the_shared_layers_missed(cluster, tmp_path):
    random = np.random.default_rng(0)
    liking = random.normal(0, 2, (64, 64))
    games = "\n\n".join(biased_game(random, liking) for _ in range(200))
    (tmp_path / "games.pgn").write_text(games)
    preprocess(
        tmp_path / "games.pgn",
        tmp_path / "store",
        PreprocessSettings(held_out=0.2),
        cluster=cluster,
        games_only=True,
    )
    untrained = replace(SMALL, learning_rate=1e-6, passes=0.1, replicas=1, reserved=0.9, decay=1)
    earned = load_model(train(tmp_path / "store", "biased", untrained, cluster=cluster).model).about.held_out
    assert earned["with_networks"]["log_loss"] < earned["shared_layers"]["log_loss"] - 0.05


def greedy_game(random):
    """Mostly the biggest capture. A move takes 5 s while there is a minute left, and half a second after."""
    tags = {"Site": "https://lichess.org/x", "TimeControl": "100+0", "WhiteElo": "1500", "BlackElo": "1600"}
    game = node = chess.pgn.Game(tags)
    board, clocks = chess.Board(), [100.0, 100.0]
    while len(board.move_stack) < 40 and (moves := list(board.legal_moves)):
        gains = [board.piece_type_at(move.to_square) or 0 for move in moves]
        node = node.add_variation(moves[np.argmax(np.multiply(gains, 4) + random.gumbel(size=len(moves)))])
        clocks[board.turn] -= 5 if clocks[board.turn] > 60 else 0.5
        node.set_clock(clocks[board.turn])
        board.push(node.move)
    return str(game)


@pytest.fixture(scope="module")
def club_pgn(tmp_path_factory):
    random = np.random.default_rng(0)
    pgn = tmp_path_factory.mktemp("club") / "club.pgn"
    pgn.write_text("\n\n".join(greedy_game(random) for _ in range(150)))
    return pgn


@pytest.fixture(scope="module")
def base(small, club_pgn):
    """The small model, as if it had been tuned and had seen masters."""
    model = load_model(small.model)
    about = replace(
        model.about, elo_range={"fide": RatingRange(2000, 2800), "lichess": RatingRange(900, 1550)}
    )
    path = club_pgn.with_name("base.annchess")
    replace(model, play=replace(model.play, a=1.25), about=about).save(path)
    return path


@pytest.fixture(scope="module")
def timed(base, club_pgn, cluster):
    """A run that goes on from `base` with clocks, and with larger layers."""
    club = club_pgn.with_name("store")
    preprocess(club_pgn, club, PreprocessSettings(held_out=0.1), cluster=cluster, games_only=True)
    settings = StandardSettings(
        base=base,
        base_rate=1,
        inputs="clocks",
        width=24,
        blocks=2,
        shortlist_width=8,
        batch=32,
        replicas=1,
        reserved=0.3,
        epochs=5,
    )
    return train(club, "timed", settings, cluster=cluster)


def test_a_run_starts_from_its_base_s_weights(base, timed):
    old, new = (StandardParts.of(load_model(path)).weights["near1"] for path in (base, timed.model))
    assert 0.5 < np.corrcoef(old.ravel(), new.ravel())[0, 1] < 1


def test_a_base_share_averages_the_weights_that_the_base_had(base, timed, club_pgn, cluster):
    settings = replace(SMALL, base=base, base_rate=1, inputs="clocks", replicas=1, epochs=1, passes=0.3)

    def weights_with(share):
        store = club_pgn.with_name("store")
        trained = train(store, f"share-{share}", replace(settings, base_share=share), cluster=cluster)
        return StandardParts.of(load_model(trained.model)).weights

    old = StandardParts.of(load_model(base)).weights
    new = weights_with(0)
    averaged = weights_with(0.25)

    assert np.abs(new["near1"] - old["near1"]).max() > 0.02
    assert averaged["near1"] == pytest.approx(0.25 * old["near1"] + 0.75 * new["near1"], abs=0.002)
    assert averaged["think"] == pytest.approx(new["think"], abs=0.0002)


def test_a_run_grows_its_base_and_trains_the_new_units(timed):
    weights = StandardParts.of(load_model(timed.model)).weights
    assert sizes_of(weights) == SMALL.sizes._replace(width=24, blocks=2, shortlist_width=8)
    for started_at_zero in (weights["context"][16:], weights["block1.down"], weights["shortlist.logit"]):
        assert np.abs(started_at_zero).max() > 0.01


def test_a_run_keeps_its_base_s_book_a_and_ratings(base, timed):
    old, new = (load_model(path) for path in (base, timed.model))
    assert np.isin(StandardParts.of(old).book.entries, StandardParts.of(new).book.entries).all()
    assert new.play.a == 1.25
    assert new.about.elo_range == {"fide": (2000, 2800), "lichess": (900, 1600)}


def test_the_model_the_record_and_the_report_hold_no_folders(timed, club_pgn):
    club = Store(club_pgn.with_name("store"))
    report = Path(write_report(club, timed.record)).read_text(encoding="utf-8")
    record = json.dumps(club.get_json(f"{timed.record.folder}.json"))
    about = json.dumps(load_model(timed.model).about.to_json())
    for text in (report, record, about):
        assert "base.annchess" in text
        assert club_pgn.parent.name not in text


def test_clocks_teach_think_times(timed, club_pgn):
    board = load_board(club_pgn, plies=16)
    advisor = build_player(timed.spec)
    slow, quick = (
        advisor.advise(board, Limit(clock=left, opponent_clock=left)).think_seconds for left in (90, 54)
    )
    assert slow > quick > 0
    assert accuracy(timed.spec, load_games(club_pgn, max_games=5)).think_time_r > 0.5


def test_clocks_are_refused_for_games_that_have_none(store, cluster):
    with pytest.raises(InputError, match="have no clocks"):
        train(store, "clockless", replace(SMALL, inputs="clocks"), cluster=cluster)


@pytest.fixture(scope="module")
def looking_ahead(small, store, cluster, tmp_path_factory):
    """New networks with look-ahead on the small model. Its games are Stockfish's, a player who searches."""
    nnue = tmp_path_factory.mktemp("nnue") / "nnue"
    material_nnue().save(nnue)
    settings = StandardSettings(
        base=small.model,
        networks_only=True,
        lookahead=400,
        thrifty=True,
        nnue=nnue,
        reserved=0.3,
        epochs=5,
        decay=10,
    )
    trained = train(store, "ahead", settings, cluster=cluster)
    nnue.unlink()
    return load_model(trained.model)


def test_networks_only_leaves_the_shared_layers_as_they_are(small, looking_ahead):
    before = StandardParts.of(load_model(small.model)).weights
    np.testing.assert_equal(dict(StandardParts.of(looking_ahead).weights), dict(before))


def test_a_thrifty_look_ahead_is_stored_and_passed_on(looking_ahead, tmp_path):
    assert StandardParts.of(looking_ahead).thrifty
    looking_ahead.save(tmp_path / "model")
    assert resolved(StandardSettings(base=tmp_path / "model")).thrifty


def test_the_search_helps_to_predict_players_who_search(looking_ahead):
    losses = {
        part: figures["log_loss"]
        for part, figures in looking_ahead.about.held_out.items()
        if part != "positions"
    }
    assert losses["with_networks"] < losses["without_search"] - 0.03
    assert losses["with_networks"] < losses["shared_layers"] - 0.03


def test_a_slot_with_too_few_examples_keeps_the_common_network(looking_ahead):
    parts = StandardParts.of(looking_ahead)
    untrained = looking_ahead.about.slots["patterns"].index(0)
    kept = parts.networks.scaled(1 / looking_ahead.about.correction_scale).parameters()[untrained]
    assert kept == pytest.approx(parts.common, abs=float(np.abs(parts.common).max()) / 100)


def test_the_evaluation_input_is_learned_and_its_nnue_goes_into_the_model(store, cluster, tmp_path):
    material_nnue().save(tmp_path / "nnue")
    settings = replace(SMALL, inputs="evaluation", nnue=tmp_path / "nnue", passes=0.3, replicas=1)
    trained = train(store, "evaluating", settings, cluster=cluster)
    (tmp_path / "nnue").unlink()
    parts = StandardParts.of(load_model(trained.model))
    assert parts.weights["facts"][-1].any()
    assert np.array_equal(parts.probe.arrays["features"], material_nnue().arrays["features"])
    assert trained.held_out_top1 > 0.2
    with pytest.raises(AnnchessError, match="--networks-only cannot take another"):
        resolved(StandardSettings(base=trained.model, networks_only=True, nnue="default"))


def test_mates_in_one_are_told_from_checks_and_stalemates():
    fens = ["6k1/5ppp/8/8/8/8/8/R3K3 w", "6k1/5pp1/8/8/8/8/8/R3K3 w", "7k/5K2/8/6N1/8/8/8/8 w"]
    assert can_mate(np.array([position_of(chess.Board(fen)) for fen in fens])).tolist() == [
        True,
        False,
        False,
    ]


def load_board(pgn, plies):
    with pgn.open() as file:
        return list(chess.pgn.read_game(file).mainline())[plies - 1].board()


@pytest.mark.slow
def test_a_base_decides_the_sizes_and_enters_the_key_by_content(tmp_path):
    shipped = load_model()
    shipped.save(tmp_path / "copy")
    replace(shipped, arrays=shipped.arrays | {"shared.outcome": -shipped.arrays["shared.outcome"]}).save(
        tmp_path / "other"
    )
    own, copy, other = (
        resolved(StandardSettings(base=base)) for base in ("shipped", tmp_path / "copy", tmp_path / "other")
    )
    assert own.width == shipped.arrays["shared.board"].shape[1] != StandardSettings().width
    assert key_inputs(own) == key_inputs(copy) != key_inputs(other)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base": "shipped", "width": 256}, "--width 384, which can grow but not shrink"),
        ({"base": "shipped", "blocks": 9, "networks_only": True}, "larger --blocks needs"),
        ({"base": "shipped", "hidden": (7,)}, "cannot change. Leave out --hidden"),
        ({"base_share": 0.5}, "--base-share needs a --base"),
        ({"base": "shipped", "base_share": 0.5, "networks_only": True}, "--base-share averages trained"),
        ({"thrifty": True}, "--thrifty is for --lookahead"),
        ({"base": FORMATS / "standard.annchess", "thrifty": True}, "which the base does not have"),
        ({"base": FORMATS / "poster.annchess"}, "recipe standard"),
        ({"base": FORMATS / "imitated.annchess"}, "recipe standard"),
        ({"base": FORMATS / "standard.annchess", "networks_only": True, "inputs": "clocks"}, "New --inputs"),
        ({"networks_only": True}, "needs a --base"),
        ({"inputs": "clock"}, "takes clocks, .* not 'clock'"),
        ({"nnue": "file"}, "--lookahead"),
        ({"base": FORMATS / "standard.annchess", "nnue": "file"}, "the base has neither"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(AnnchessError, match=message):
        resolved(StandardSettings(**settings))


def test_a_few_games_with_none_held_out_are_enough_with_a_base(small, cluster, tmp_path):
    three = PreprocessSettings(held_out=0, max_games=3)
    preprocess(PACKAGE_DATA / "demo.pgn.zst", tmp_path, three, cluster=cluster, games_only=True)
    done = train(tmp_path, "tiny", StandardSettings(base=small.model, reserved=0.001), cluster=cluster)
    assert (done.trained, done.fallbacks, done.held_out_top1) == (0, 1856, None)
