"""Where a setting that was left out gets its value."""

import fastbp
from fastbp.training.defaults import When, resolve_search

PRESET = (
    When().use(hidden=7, starts=5),
    When(optimizer=("lm",)).use(epochs=33),
    When(depth=(2,), optimizer=("gd",)).use(batch_size=4),
)


def resolved(preset=PRESET, **given):
    settings, options = resolve_search(given, preset)
    return settings.layers, settings.epochs, settings.batch_size, options.starts


def test_each_source_overrides_the_one_before():
    assert resolved(()) == ((20,), 1000, 1, 8)
    assert resolved((), optimizer="lm") == ((20,), 100, "full", 2)
    assert resolved(optimizer="lm") == ((7,), 33, "full", 5)
    initial = fastbp.Network([[1], [2]], [0, 0], [1, 1], 0)
    assert resolved(optimizer="lm", initial=initial) == ((2,), 33, "full", 1)
    assert resolved(optimizer="lm", initial=initial, epochs=9, starts=3) == ((2,), 9, "full", 3)


def test_a_rule_sees_the_callers_settings_and_none_is_left_out():
    assert resolved(layers=(3, 3), epochs=None) == ((3, 3), 1000, 4, 5)
    assert resolved(layers=(3, 3), optimizer="adam") == ((3, 3), 1000, 1, 5)
