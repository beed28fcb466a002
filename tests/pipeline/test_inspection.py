import json
from dataclasses import replace
from pathlib import Path

import chess
import numpy as np
import pytest
from board_driver import browsing
from playwright.sync_api import expect

from annchess import inspect_model, load_model
from annchess.games.notation.slots import parse_slot
from annchess.interface.cli import run
from annchess.kernel.slots import SLOTS
from annchess.models.about import About
from annchess.pipeline.compare import parameter_count
from annchess.pipeline.recipes.poster.assemble import poster_model
from annchess.pipeline.recipes.poster.responses import mean_slopes
from annchess.pipeline.training.slot_history import SlotHistory
from annchess.policies.networks import Networks
from annchess.policies.standard.parts import StandardParts

V1 = Path(__file__).parent.parent / "formats/v1"


@pytest.fixture
def inspect(capsys):
    def call(*arguments, status=0):
        assert run(["inspect", *map(str, arguments)]) == status
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out) if "--json" in arguments else said.out

    return call


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A model whose one network, that of g1f3, likes an enemy piece on e5 and sees nothing else."""
    slot, networks, used = parse_slot("g1f3"), Networks.zeros((64, 1, 1)), np.zeros((SLOTS, 2), np.int64)
    networks.weights[slot, [chess.E5, 64]], used[slot] = (-1, 2), (3000, 1000)
    history = SlotHistory.empty(2)
    history.patterns[:], history.held_out_patterns[slot], history.gains[slot] = used.sum(axis=1), 70, 0.125
    history.curves[slot] = [[-0.1, -0.2], [0.1, 0.05], [0.2, 0.125]]
    path = tmp_path_factory.mktemp("planted") / "r&d.annchess"
    replace(poster_model(networks, used, used), about=About(slots=history.to_json())).save(path)
    return path


def test_a_move_shows_its_figures_and_the_square_that_it_responds_to(planted, inspect):
    (slot,) = inspect(planted, "--move", "g8f6", "--black", "--json")["slots"]
    assert [slot[key] for key in ("move", "trained", "patterns", "gain")] == ["g1f3", True, 4000, 0.125]
    assert slot["curve"][1] == {"epoch": 1, "training": 0.1, "held_out": 0.05}
    assert [(square, effect < 0) for square, effect in slot["squares"].items() if effect] == [("e5", True)]
    assert "1 of 1856 trained, and 1855 left at the fallback" in inspect(planted)
    (fallback,) = inspect(planted, "--move", "a7a8n", "--json")["slots"]
    assert [fallback[key] for key in ("trained", "patterns", "gain", "squares")] == [False, 0, None, None]


@pytest.mark.parametrize("sizes", [(6, 1), (6, 4, 1), (6, 5, 3, 1)])
def test_slopes_are_the_networks_gradient(sizes):
    random, networks = np.random.default_rng(0), Networks.zeros(sizes)
    networks.assign(9, random.normal(0, 0.5, networks.parameters().shape[1]))
    inputs, slots = random.normal(0, 0.5, (20, 6)), np.full(20, 9)
    rises = [
        networks.logits(slots, inputs + step) - networks.logits(slots, inputs - step)
        for step in np.eye(6) / 100
    ]
    np.testing.assert_allclose(mean_slopes(networks, 9, inputs), 50 * np.mean(rises, axis=1), atol=2e-3)


def test_a_released_poster_model_gives_its_patterns_and_says_what_it_lacks(inspect, tmp_path):
    result = inspect(V1 / "poster.annchess", "--json", "--out", tmp_path / "page.html")
    trained = [slot for slot in result["slots"] if slot["trained"]]
    assert 0 < len(trained) < len(result["slots"]) == SLOTS
    assert trained == [slot for slot in result["slots"] if slot["patterns"]]
    assert {slot["gain"] for slot in trained} == {None}
    assert "does not record the gain" in result["notes"][0]
    assert "does not record the gain" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_with_look_ahead_a_network_is_credited_only_with_what_it_adds_to_the_common_one(planted):
    slot = inspect_model(replace(load_model(), about=load_model(planted).about)).slot("g1f3")
    assert slot.gain == pytest.approx(0.325)
    assert [point["held_out"] for point in slot.curve] == pytest.approx([0, 0.25, 0.325])


def test_a_standard_model_without_a_history_still_shows_which_slots_are_trained():
    assert not any(slot.trained for slot in inspect_model(V1 / "standard.annchess").slots)
    found = inspect_model(replace(load_model(), about=About()))
    slot = found.slot("e2e4")
    assert (slot.trained, slot.patterns, slot.gain, found.responses()) == (True, None, None, {})
    assert "does not record the patterns, gain" in found.notes[0]


def test_an_imitation_s_fallbacks_are_those_of_its_base():
    base = load_model()
    imitation = StandardParts.of(base).model(base.play, About())
    recorded = [slot.trained for slot in inspect_model(base).slots]
    assert not all(recorded)
    assert [slot.trained for slot in inspect_model(imitation).slots] == recorded
    assert parameter_count(imitation) == parameter_count(base)


def test_the_page_names_the_model_without_its_folder(planted, tmp_path):
    assert run(["inspect", str(planted), "--out", str(tmp_path / "page.html")]) == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "r&amp;d.annchess" in page
    assert str(planted.parent) not in page


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([V1 / "linear.annchess"], 1, "has no 1856 networks"),
        ([V1 / "expected.json"], 1, "not an annchess model"),
        ([V1 / "poster.annchess", "--move", "Nf3"], 2, "names no slot"),
        (["--black"], 2, "needs --move"),
    ],
)
def test_wrong_calls_are_named(inspect, arguments, status, said):
    assert said in inspect(*arguments, status=status)


@pytest.mark.parametrize("change", [{"gains": [1]}, {"curves": [7] * SLOTS}, {"epochs": "many"}])
def test_a_history_that_does_not_fit_is_called_damaged(planted, inspect, tmp_path, change):
    model = load_model(planted)
    replace(model, about=About(slots=model.about.slots | change)).save(tmp_path / "bad")
    assert "damaged" in inspect(tmp_path / "bad", status=1)


@pytest.mark.slow
def test_on_the_page_one_picks_a_move(planted, inspect, tmp_path):
    inspect(planted, "--out", tmp_path / "page.html")
    with browsing() as browser:
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("h1")).to_contain_text("r&d.annchess")
        expect(page.locator("#facts")).to_contain_text("it gives the fallback")
        for square in ("g1", "f3"):
            page.locator("#board").get_by_text(square).click()
        expect(page.locator("#facts")).to_contain_text("+0.1250 nats")
        expect(page.locator("#curve polyline")).to_have_count(2)
        expect(page.locator("#strongest")).to_contain_text("Most: e5")
        page.locator("#typed input").fill("a7-a8=Q")
        page.locator("#promotions").get_by_text("N").click()
        expect(page.locator("#move")).to_have_text("a7a8n")
        page.locator("#maps rect", has_text="g1f3: ").first.click()
        expect(page.locator("#move")).to_have_text("g1f3")
    assert (len(requests), errors) == (1, [])
