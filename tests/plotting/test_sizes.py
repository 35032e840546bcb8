"""Figures for a slide, a journal's column and a phone."""

import matplotlib.pyplot as plt
import pytest

from symperceptron import Model
from symperceptron.plotting import legend, panels, plot_branch, plot_diagram, subplots, use_style
from symperceptron.plotting.legibility import faults
from symperceptron.publishing.chapter import pictures
from symperceptron.theory import branch, phase_diagram


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("size", "points", "inches"), [("book", 11.5, 7.6), ("slide", 16, 12.8), ("column", 9, 3.4)]
)
def test_a_figure_of_each_size_can_be_read(size, points, inches):
    use_style(size=size)
    fig, (first, second) = panels(2, extra_height=1.4)
    plot_diagram(first, phase_diagram([Model(1.5, temperature=T) for T in (0.1, 0.3, 0.5)]))
    plot_branch(second, branch(Model(1.5), alpha_max=3))
    legend(fig)
    fig.canvas.draw()
    assert (fig.get_figwidth(), first.xaxis.label.get_size()) == pytest.approx((inches, points))
    assert faults(fig, smallest=0.75 * points) == []


def test_an_unknown_size_is_refused():
    with pytest.raises(ValueError, match="'book', 'slide', 'column', got 'poster'"):
        use_style(size="poster")


def test_on_a_phone_panels_stack_and_long_labels_break():
    use_style()
    fig, (left, right) = subplots(1, 2, sharey=True)
    left.set(xlabel="α", ylabel="share of wrong weights $d$ (log scale)")
    files, record = pictures.draw(fig, "site", caption="Left: one. Right: another.")
    assert (set(files), record["faults"]) == ({".png", ".pdf", ".phone.png"}, [])
    assert right.get_position().y1 < left.get_position().y0
    assert right.get_ylabel() == left.get_ylabel() and "\n" in left.get_ylabel()
    assert [axes.get_title("left") for axes in (left, right)] == ["Left", "Right"]


def test_a_legend_through_a_title_is_a_fault_and_a_phone_has_none():
    fig, both = subplots(1, 2)
    for axes in both:
        axes.plot([0, 1], label="a line")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    both[1].set_title("Two")  # under the legend's line, and clear of its words
    fig.canvas.draw()
    assert faults(fig) == ["a legend overlaps 'Two'"]
    both[1].set_title("")
    assert pictures.draw(fig, "site", caption="Left: one. Right: another.")[1]["faults"] == []
    assert both[1].get_title("left") == "Right"


def test_faults_names_what_cannot_be_read():
    fig = plt.figure()
    fig.text(0.5, 0.5, "one")
    fig.text(0.5, 0.5, "two", size=5)
    fig.text(0.99, 0.2, "three")
    assert faults(fig, smallest=8) == [
        "'two' is too small",
        "'three' is cut off",
        "'one' overlaps 'two'",
    ]
