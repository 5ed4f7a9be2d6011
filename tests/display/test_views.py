import sys
from html.parser import HTMLParser
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import tables
from matplotlib.text import Text
from planted import parity_table

from pandas_outlier._display.ruler import Ruler
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

MARKUP = r"<script>&$\bad_$"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def results_with_markup():
    frame = tables.shifted().rename(columns={"c": MARKUP}, index=lambda row: f"{MARKUP}{row}")
    frame["plan"] = np.where(frame.a > 0, MARKUP, "$x_$")
    clusters = frame.assign(cluster=np.where(frame.b > 0, MARKUP, "b"), bad=frame.bad * 1.0)
    required = ([], ["plan"], ["plan", "a"])
    described = [frame.outliers.describe_subspace("bad", require=[MARKUP, *r]) for r in required]
    return [*described, clusters.outliers.selectfeatures("bad", n_out=6)]


def assert_tidy(ax):
    """Draws the figure, which fails on a bad formula, and checks that no label is lost."""
    figure = np.ravel(ax)[0].figure
    figure.canvas.draw()
    for each in np.ravel(ax):
        assert each.get_xlabel()
        assert each.get_ylabel()
        box = each.get_tightbbox()
        assert figure.bbox.padded(1).contains(*box.min)
        assert figure.bbox.padded(1).contains(*box.max)
    return [text.get_text() for text in figure.findobj(Text)]


def test_markup_stays_text_in_self_contained_pages(tmp_path):
    for result in results_with_markup():
        text = result.to_html(tmp_path / "page.html")
        assert (tmp_path / "page.html").read_text(encoding="utf-8") == text
        assert "prefers-color-scheme: dark" in text
        for page in (Page(text), Page(result._repr_html_())):
            assert MARKUP in page.text
            assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
            images = [attributes for tag, attributes in page.tags if tag == "img"]
            assert [image["class"] for image in images] == ["pdo-light", "pdo-dark"]
            assert all(
                image["src"].startswith("data:image/png") and image["alt"] for image in images
            )
    assert not plt.get_fignums()


def test_markup_stays_text_in_plots():
    results = results_with_markup()
    for result in results:
        assert MARKUP in assert_tidy(result.plot())
    assert f"{MARKUP} = " in " ".join(assert_tidy(results[-1].plot(rows=[f"{MARKUP}0"])))


def test_a_rule_is_drawn_where_it_holds_and_its_markup_stays_text():
    frame = tables.noise(2_000, 2).rename(columns={"a": MARKUP})
    found = frame.assign(bad=(frame[MARKUP] > 1) & (frame.b < 0)).outliers.describe_rules("bad")
    (ax,) = found.plot()
    assert MARKUP in assert_tidy(ax)
    corners = ax.collections[-1].get_paths()[0].vertices
    assert (corners[:, 0].min(), corners[:, 1].max()) == (1, 0)
    drawn = {points.get_label(): points.get_offsets().tolist() for points in ax.collections}
    matched = frame.loc[found.explained, [MARKUP, "b"]].to_numpy().tolist()
    assert drawn[f"outlier, matched ({len(matched)})"] == matched
    page = Page(found.to_html())
    assert f"{MARKUP} > 1 and b < 0" in page.text
    assert "script" not in {tag for tag, _ in page.tags}
    with pytest.raises(ValueError, match="an Axes for each of the 1 rules; got 2"):
        found.plot(plt.subplots(2)[1])


@pytest.mark.parametrize("more", [[], ["b"]])
def test_three_or_more_features_are_drawn_in_their_own_units(more):
    frame = tables.shifted().assign(plan=["gold", "basic"] * 100, a=lambda df: df.a * 100 + 5_000)
    required = ["a", "c", "plan", *more]
    axes = frame.outliers.describe_subspace("bad", require=required, max_features=4).plot()
    texts = assert_tidy(axes[0, 0].figure.axes)
    assert {*required, "gold", "basic"} <= set(texts)
    assert 4_000 < axes[0, 0].get_xlim()[0] < 5_000


def test_a_plot_shows_the_rows_where_they_are_and_both_k():
    frame = tables.off_the_line()
    frame.loc[77, ["b", "d"]] = [1.9, -0.3]
    result = frame.outliers.describe_subspace("bad", max_contested=1)
    rows, counts = result.plot()[0]
    drawn = {points.get_label(): points.get_offsets().tolist() for points in rows.collections}
    assert drawn["outlier, explained (4)"] == frame.loc[:3, ["b", "d"]].to_numpy().tolist()
    assert drawn["contested (1)"] == [[1.9, -0.3]]
    assert (rows.get_xlabel(), rows.get_ylabel()) == ("b", "d")
    assert [line.get_xdata()[0] + 0.5 for line in counts.lines] == [
        result.k_normal,
        result.k_outlier,
    ]


def test_plots_draw_on_the_axes_that_they_are_given():
    one, two = (
        tables.two_causes().outliers.describe_subspace("bad", n_subspaces=n) for n in (1, 2)
    )
    for result, shape in ((one, (1, 1)), (one, (1, 2)), (two, (2, 1)), (two, (2, 2))):
        _, ax = plt.subplots(*shape)
        assert result.plot(ax) is ax
        assert all(each.collections for each in np.ravel(ax))
    with pytest.raises(ValueError, match="one or two Axes for each of the 2 subspaces"):
        two.plot(plt.subplots()[1])
    selection, (_, (left, right)) = tables.clustered().outliers.selectfeatures(), plt.subplots(1, 2)
    assert selection.plot(left) is left
    assert selection.plot(right, rows=[3]) is right
    profile = selection.interpret().loc[3].iloc[1::2].tolist()
    assert sorted(right.containers[0].datavalues) == sorted(profile)


def test_dates_durations_and_gaps_are_labelled():
    frame = tables.shifted(columns=3)
    frame["a"] = pd.Timestamp("2024-05-01", tz="Asia/Tokyo") + pd.to_timedelta(frame.a, unit="D")
    frame["c"] = pd.to_timedelta(frame.c, unit="h")
    frame.loc[50:90, "a"] = pd.NaT
    texts = assert_tidy(frame.outliers.describe_subspace("bad", require=["a", "c"]).plot())
    assert {"c (hours)", "a\n(left of the dotted line: missing)", "May"} <= set(texts)


def test_long_lists_are_cut_and_say_so():
    texts = assert_tidy(parity_table(20_000, 8).outliers.describe_subspace("flag").plot())
    assert "normal (5,000 of 19,995)" in texts
    frame = tables.clustered().assign(cluster=lambda df: (df.index % 100).map("group {}".format))
    selection = frame.outliers.selectfeatures(heuristic="least_variance")
    assert "cluster (the largest 20 of 100)" in assert_tidy(selection.plot())
    assert "Showing 30 of 100 clusters" in selection.to_html()
    assert "and 70 more clusters" in repr(selection)


def test_without_matplotlib_pages_have_no_pictures_and_plot_says_what_to_install(monkeypatch):
    for name in [name for name in sys.modules if name.endswith((".plots", "_display.canvas"))]:
        monkeypatch.delitem(sys.modules, name)
    for name in ("matplotlib", "matplotlib.figure"):
        monkeypatch.setitem(sys.modules, name, None)
    result = tables.shifted().outliers.describe_subspace("bad")
    assert "<img" not in result.to_html()
    with pytest.raises(ImportError, match="pip install matplotlib"):
        result.plot()


@pytest.mark.parametrize("extremes", [[1e12], [-1e9, 1e9], [-2e6, 3e7]])
def test_the_ticks_of_a_long_tail_do_not_overprint(extremes):
    values = np.append(np.random.default_rng(0).normal(size=200), extremes)
    figure, ax = plt.subplots(figsize=(4, 3), layout="constrained")
    ruler = Ruler(ax.xaxis, Column(Field("x", "number"), values), values > 0)
    ax.scatter(ruler.positions, np.zeros(len(values)))
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
