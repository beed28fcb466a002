from dataclasses import replace

import numpy as np
import pytest

from annchess.pipeline.data.patterns import Patterns
from annchess.pipeline.training import rprop
from annchess.pipeline.training.groups import gains_by_epoch
from annchess.pipeline.training.network_settings import NetworkSettings
from annchess.pipeline.training.tensorflow_setup import tf
from annchess.policies.networks import Networks

# One shape for every test, because XLA compiles each anew.
SETTINGS = NetworkSettings(hidden=(6, 5), epochs=40, decay=0.1)
SIZES = (4, 6, 5, 1)


def xor_patterns(count=300, slot=7, seed=0, **columns):
    inputs = np.random.default_rng(seed).normal(size=(count, 4)).astype(np.float16)
    return Patterns(np.full(count, slot, np.int16), inputs, inputs[:, 0] * inputs[:, 1] > 0, **columns)


def logits(parameters, patterns):
    networks = Networks.zeros(SIZES)
    networks.assign(7, parameters)
    return networks.logits(patterns.slots, patterns.inputs)


def test_worked_example():
    """Minimising (w - 0.3)^2 from 0 with a first step of 0.1, worked out from the paper's rules."""
    expected = [
        (0.1, 0.1),  # no earlier gradient: the step is unchanged
        (0.22, 0.12),  # the same sign: it grows by 1.2
        (0.364, 0.144),  # and overshoots
        (0.364, 0.072),  # the sign changed: the step halves, and the weight stays
        (0.292, 0.072),  # that gradient counts as zero, so the step is unchanged
        (0.292, 0.036),
        (0.328, 0.036),
    ]
    weight, signs, step = tf.constant(0.0), tf.constant(0.0), tf.constant(0.1)
    for row in expected:
        weight, signs, step = rprop.rprop_step(weight, 2 * (weight - 0.3), signs, step)
        assert (float(weight), float(step)) == pytest.approx(row, abs=1e-6)


def test_steps_stay_within_their_limits():
    ones = tf.ones(2)
    steps = tf.constant([rprop.MAX_STEP, rprop.MIN_STEP])
    assert np.array_equal(rprop.rprop_step(ones, tf.constant([5.0, -5.0]), ones, steps)[2], steps)


@pytest.mark.slow
def test_the_graph_follows_automatic_differentiation_of_the_stated_loss():
    random = np.random.default_rng(1)
    weights, bases = random.uniform(0.5, 3, 300).astype("f4"), random.normal(size=300).astype("f4")
    patterns = xor_patterns(weights=weights, bases=bases)
    settings = replace(SETTINGS, decay=3.0, zero_output=False)
    start = rprop.first_parameters(SIZES, settings, np.random.default_rng([0, 7, 0]))
    fit = rprop.fit_network(7, patterns, settings, 0)

    parameters, signs, steps = tf.constant(start), tf.zeros(len(start)), tf.fill([len(start)], 0.01)
    for epoch in range(12):
        with tf.GradientTape() as tape:
            tape.watch(parameters)
            first, second, third, *biases = tf.split(parameters, [24, 30, 5, 6, 5, 1])
            hidden = tf.tanh(patterns.inputs.astype("f4") @ tf.reshape(first, (4, 6)) + biases[0])
            hidden = tf.tanh(hidden @ tf.reshape(second, (6, 5)) + biases[1])
            z = tf.reduce_sum(hidden * third, 1) + biases[2] + bases
            losses = tf.nn.sigmoid_cross_entropy_with_logits(patterns.played.astype("f4"), z)
            loss = tf.reduce_sum(weights * losses)
            objective = loss + 1.5 * tf.reduce_sum(parameters**2)
        assert fit.training_losses[epoch] == pytest.approx(float(loss), rel=1e-4)
        gradient = tape.gradient(objective, parameters)
        parameters, signs, steps = rprop.rprop_step(parameters, gradient, signs, steps)


@pytest.mark.parametrize(("shift", "spread"), [(0, None), (30, 1.0)])
def test_it_learns_what_no_line_separates_and_play_agrees_with_training(shift, spread):
    patterns = xor_patterns(1000, held_out=np.arange(1000) >= 700)
    stored = replace(patterns, inputs=(patterns.inputs + shift) * 2)
    fit = rprop.fit_network(7, stored, replace(SETTINGS, input_scale=0.5, input_spread=spread), 0)
    held = stored.split()[1]
    z = logits(fit.parameters, replace(held, inputs=held.inputs / 2))
    assert ((z > 0) == held.played).mean() > 0.9
    assert fit.weights.tolist() == [700, 300]
    loss = np.logaddexp(0, np.where(held.played, -z, z)).sum()
    assert np.abs(fit.held_out_losses - loss).min() < 1e-3 * loss


def test_held_out_patterns_teach_nothing_and_the_seed_decides_the_rest():
    patterns = xor_patterns(400, held_out=np.arange(400) >= 300)
    with_them, without, reseeded = (
        rprop.fit_network(7, given, SETTINGS, seed).parameters
        for given, seed in ((patterns, 0), (patterns.split()[0], 0), (patterns, 1))
    )
    assert np.array_equal(with_them, without)
    assert not np.array_equal(with_them, reseeded)


@pytest.mark.slow
def test_a_slot_longer_than_the_first_shape_is_summed_whole():
    patterns = xor_patterns(140_000)
    fit = rprop.fit_network(7, patterns, SETTINGS, 0)
    assert fit.training_losses[0] == pytest.approx(140_000 * np.log(2), rel=1e-4)


def test_slots_of_all_usual_sizes_epochs_and_starts_share_one_compiled_graph():
    settings = replace(SETTINGS, hidden=(3,), input_spread=0.5, whiten_from=1000)
    prior = None
    for count, epochs in ((10, 255), (2000, 7), (110_000, 1)):
        fit = rprop.fit_network(7, xor_patterns(count), replace(settings, epochs=epochs), 0, prior)
        assert len(fit.training_losses) == epochs + 1
        assert fit.training_losses.all()
        prior = fit.parameters
    assert rprop._training_graph((4, 3, 1), 256).experimental_get_tracing_count() == 1


@pytest.mark.slow
def test_a_long_training_has_every_epoch_in_its_curve():
    fit = rprop.fit_network(7, xor_patterns(), replace(SETTINGS, epochs=256), 0)
    assert len(fit.training_losses) == 257
    assert fit.training_losses.all()


def test_a_network_that_runs_away_is_retried_with_a_smaller_step():
    stiff = replace(SETTINGS, decay=1e10, first_step=1.0, first_weights=1e-6)
    fit = rprop.fit_network(7, xor_patterns(), stiff, 0)
    assert 0 < fit.divergences < rprop.ATTEMPTS
    assert fit.parameters is not None


def test_a_correction_gains_over_its_base_logits_by_the_patterns_weights():
    random, xor = np.random.default_rng(0), xor_patterns()
    bases, weights = random.normal(size=len(xor)), random.uniform(1, 9, len(xor))
    held_out = np.arange(len(xor)) % 4 == 0
    patterns = replace(xor, bases=bases.astype("f4"), weights=weights.astype("f4"), held_out=held_out)
    fit = rprop.fit_network(7, patterns, replace(SETTINGS, zero_output=True), 0)
    gains = gains_by_epoch(fit, patterns)
    np.testing.assert_allclose(gains[0], 0, atol=1e-5)
    assert gains[fit.best_epoch].min() > 0.1


@pytest.mark.slow
def test_whitening_speeds_rprop_up_on_inputs_that_go_together():
    random = np.random.default_rng(0)
    own = random.normal(0, 10, (4000, 16))
    inputs = (own + random.normal(0, 25, (4000, 1))).clip(-127, 127).astype(np.int8)
    patterns = Patterns(np.zeros(4000, np.int16), inputs, own[:, :8].sum(axis=1) > own[:, 8:].sum(axis=1))
    plain = replace(SETTINGS, epochs=12, input_scale=1 / 16, input_spread=0.5)
    too_few, whitened = (
        rprop.fit_network(7, patterns, replace(plain, whiten_from=least), 0).training_losses.min()
        for least in (4001, 4000)
    )
    assert whitened < 0.9 * too_few
