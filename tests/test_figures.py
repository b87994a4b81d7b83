import re
from pathlib import Path

import matplotlib
import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from truth import approx

import pacsim
from pacsim.figures.style import applied
from pacsim.options.study import ShowOptions
from pacsim.theory.shown_sample import disputed, find_sample

UNION, MISLEADING = r"$|\mathcal{H}_B|\,(1-\epsilon)^m$", r"$\mathcal{D}^m(M)$"


def lines(ax):
    return {line.get_label(): line for line in ax.lines if not line.get_label().startswith("_")}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.fixture(scope="module")
def direct():
    return pacsim.run("thresholds", eps=0.1, m=[10, 30, 300], method="direct", trials=2000, confidence=0.9)


def test_draws_the_rows(direct):
    figure = pacsim.plot(direct)
    (ax,) = figure.axes
    assert ax.get_yscale() == "log"
    assert lines(ax)[UNION].get_ydata() == approx(80 * 0.9 ** np.array([10, 30, 300]), rel=1e-9)
    assert lines(ax)[MISLEADING].get_ydata()[:2] == approx(direct.query("quantity == 'misleading'")["value"][:2])
    assert any(list(line.get_ydata()) == [1, 1] for line in ax.lines)
    assert "90% confidence band" in legend(figure)


def test_no_hit_is_an_upper_limit(direct):
    drawn = lines(pacsim.plot(direct).axes[0])
    assert np.isnan(drawn[MISLEADING].get_ydata()[2])
    assert drawn[f"{MISLEADING}, upper limit"].get_ydata() == approx([1 - 0.05 ** (1 / 2000)])


def test_series_differ_without_colour(direct):
    drawn = [line for name, line in lines(pacsim.plot(direct).axes[0]).items() if "limit" not in name]
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in drawn}) == len(drawn) == 5


def test_settings_become_panels():
    figure = pacsim.plot(pacsim.run(["singletons", "parities"], eps="0.05,0.08", m=[5, 9], trials=100))
    titles = [f"{problem}; ε = {eps}" for problem in ("singletons", "parities") for eps in (0.05, 0.08)]
    assert [ax.get_title() for ax in figure.axes] == titles


def test_failure_is_kept_from_the_union_bound_when_not_realizable():
    frame = pacsim.run(pacsim.Problem.from_errors([[0, 1], [1, 1], [0, 0]]), m=[1, 2], trials=500)
    failure, misleading = map(lines, pacsim.plot(frame).axes)
    assert set(failure) == {"ERM fails (random ties)", "sum over pairs", "Hoeffding bound"}
    assert UNION in misleading and "ERM fails (random ties)" not in misleading


def test_draws_on_given_axes(direct):
    figure = Figure()
    ax = figure.add_subplot()
    assert pacsim.plot(direct, ax=ax) is figure and UNION in lines(ax)


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
def test_files_repeat_byte_for_byte(direct, kind, tmp_path):
    for name in "ab":
        pacsim.plot(direct).savefig(tmp_path / f"{name}.{kind}")
    content = (tmp_path / f"a.{kind}").read_bytes()
    assert content == (tmp_path / f"b.{kind}").read_bytes()
    assert b"Date" not in content and b"dc:date" not in content
    assert kind != "pdf" or (b"FontFile2" in content and b"Type3" not in content)


def test_values_below_the_smallest_float(tmp_path):
    frame = pacsim.run("thresholds", eps=0.1, m=[100, 5000, 10_000], method="auto,exact", trials=2000)
    frame.to_csv(tmp_path / "r.csv", index=False)
    (ax,) = pacsim.plot(tmp_path / "r.csv").axes
    assert lines(ax)[f"{MISLEADING}, exact"].get_ydata()[-1] == approx(-505.798903555208)
    assert lines(ax)[MISLEADING].get_linestyle() == "None"
    assert ax.get_ylim()[0] < -506 and ax.yaxis.get_major_formatter()(-500) == "$10^{-500}$"


def test_slack_factors_multiply_to_the_whole(cli):
    cli("run", "intervals", "--m", "50,150", "--quantity", "all", "--trials", 5000, "-o", "r.csv")
    last = [line for line in cli("plot", "r.csv", "--kind", "slack").out.splitlines() if line.startswith("150")]
    total, *factors = (float(text.rstrip("×").replace(",", "")) for text in last[0].split()[1:])
    value = pd.read_csv("r.csv").query("m == 150").set_index("quantity")["value"]
    assert len(factors) == 5 and np.prod(factors) == approx(total, rel=0.02)
    assert total == approx(value["exponential"] / value["failure"], rel=0.005)
    (ax,) = pacsim.plot("r.csv", "slack").axes
    assert [text.get_text() for text in ax.texts] == last[0].split()[:1:-1]


def test_sample_sizes():
    frame = pacsim.sample_size("thresholds", eps=0.1, delta="1e-9,1e-3", quantity="union,failure", trials=2000)
    assert lines(pacsim.plot(frame).axes[0])[UNION].get_ydata().tolist() == [239, 108]
    assert pacsim.plot(frame, where="delta=0.001").axes[0].patches[0].get_width() == 108


def test_heatmap_cells_hold_the_values():
    frame = pacsim.run("thresholds", eps="0.1,0.2,0.6", m=[10, 20], quantity="misleading", method="exact")
    mesh = pacsim.plot(frame, "heatmap").axes[0].collections[0].get_array()
    assert mesh[:2].ravel().tolist() == approx(frame["log10_value"][:4].tolist())
    assert mesh.mask[2].all()


def test_a_swept_parameter_as_x():
    frame = pacsim.run([f"thresholds:n={n}" for n in (10, 100, 1000)], eps=0.1, m=[20, 30], quantity="exponential")
    (ax,) = pacsim.plot(frame, x="n", where="m=20").axes
    (line,) = lines(ax).values()
    assert line.get_xydata() == approx(np.array([[n, (n + 1) * np.exp(-2)] for n in (10, 100, 1000)]))
    assert ax.get_xscale() == "log" and ax.get_title() == "thresholds; ε = 0.1; m = 20"


def test_several_tables_in_one_panel():
    frames = [pacsim.run("thresholds", eps=eps, m=[5, 9], quantity="union") for eps in (0.1, 0.2)]
    assert list(lines(pacsim.plot(frames, panel="none").axes[0])) == [f"{UNION}, ε = 0.1", f"{UNION}, ε = 0.2"]


def test_each_learner_has_its_own_line_and_bound():
    frame = pacsim.run("thresholds", learner=["erm", "gibbs"], m=[5, 9], trials=500)
    assert list(lines(pacsim.plot(frame, "learners").axes[0])) == ["ERM (random ties)", "Gibbs", "guarantee for Gibbs"]
    assert not any(UNION in lines(ax) and "gibbs:eta=1" in lines(ax) for ax in pacsim.plot(frame).axes)


@pytest.mark.parametrize(("style", "inches"), [("icml", 3.25), ("neurips", 5.5), ("jmlr", 6), ("slides", 10)])
def test_everything_fits_at_the_venues_width(direct, style, inches):
    figure = pacsim.plot(direct, style=style)
    figure.render("png")
    with applied(figure.style):
        box = figure.get_tightbbox()
    assert figure.get_figwidth() == inches
    assert box.x0 >= -0.01 and box.y0 >= -0.01 and box.x1 <= inches + 0.01 and box.y1 <= figure.get_figheight() + 0.01


@pytest.mark.parametrize("kind", ["bound", "learners", "heatmap"])
@pytest.mark.parametrize("options", [{"m": 7}, {"m": [3, 7], "eps": 0.9}, {"m": [900, 999], "method": "direct"}])
def test_degenerate_tables(kind, options):
    figure = pacsim.plot(pacsim.run("thresholds", trials=200, **options), kind)
    figure.render("png")
    ax = figure.axes[0]
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all() and ax.get_ylim()[0] < ax.get_ylim()[1]
    if kind != "heatmap" and "eps" in options:
        assert "ERM fails (random ties) = 0" in [text.get_text() for text in ax.texts]


def test_names_stay_text():
    problem = pacsim.Problem.from_errors([[0, 1], [0, 0]], name=r"_a$\nope$5%")
    learner = pacsim.scored_by(lambda losses: losses.mean(axis=-1), "_$x^$")
    svg = pacsim.plot(pacsim.run(problem, m=[1, 2], learner=learner, trials=50), "learners").render("svg").decode()
    assert r"_a$\nope$5%" in svg and "_$x^$" in svg  # as maths, neither would parse


@pytest.mark.parametrize("spec", ["thresholds", "intervals", "rectangles"])
@pytest.mark.parametrize("m", [10, 2000])
def test_show_draws_a_sample_that_misleads(spec, m):
    (ax,) = pacsim.show(spec, eps=0.1, m=m).axes
    target, *wrong = (patch.get_bbox() for patch in ax.patches if patch.get_linestyle() != "--")
    drawn = lines(ax)
    points = np.concatenate([line.get_xydata() for line in drawn.values()])
    assert len(points) == m and not any(box.count_contains(points) for box in wrong)
    assert sum(box.width * box.height for box in wrong) > 0.1 * np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim())
    assert all(target.contains(*point) for point in drawn["positive"].get_xydata())
    assert not any(target.contains(*point) for point in drawn["negative"].get_xydata())


def test_a_failure_under_another_risk_is_kept_from_the_bounds():
    frame = pacsim.run("thresholds", risk=["mean", "superquantile:tail=0.1"], m=[50, 100], trials=200)
    for rows in frame, frame.drop(columns=["side", "covered_by"]):  # as the first release wrote it
        failures, bounds = map(lines, pacsim.plot(rows, panel="none").axes)
        assert sum("fails" in name for name in failures) == 2 and f"{UNION}, mean risk" in bounds
        assert [name for name in bounds if "fails" in name and "limit" not in name] == [
            "ERM fails (random ties), mean risk"
        ]


def test_erm_stays_with_its_bounds_beside_another_learner():
    rivals, bounds = map(
        lines, pacsim.plot(pacsim.run("thresholds", learner=["erm", "gibbs"], m=[5, 9], trials=99)).axes
    )
    assert {"ERM (random ties)", "Gibbs"} <= set(rivals) and {"ERM (random ties)", UNION} <= set(bounds)


def test_tables_of_one_name_stay_apart(tmp_path):
    problems = []
    for folder, weight in ("a", 1), ("b", 3):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "t.csv").write_text(f"x,y,w\n0,1,{weight}\n0,0,1\n")
        problems.append(pacsim.Problem.from_spec("errors", data=tmp_path / folder / "t.csv", weight="w"))
    options = {"m": 2, "quantity": "risk_sum"}
    assert pacsim.run(problems, **options)["value"].tolist() == [1 / 4, 1 / 16]
    frames = [pacsim.run(problem, **options) for problem in problems]
    assert len({ax.get_title() for ax in pacsim.plot(frames).axes}) == 2
    assert "sha" not in pacsim.plot(frames[0]).axes[0].get_title()


@pytest.mark.parametrize("m", [[10, 12], [10, 40], [10, 60], [10, 300]])
def test_ticks_say_where_they_stand(m):
    figure = pacsim.plot(pacsim.run("thresholds", eps=0.05, m=m, quantity="excess_risk", trials=200))
    figure.render("png")
    for tick in figure.axes[0].get_yticklabels():
        if power := re.search(r"10\^\{(-?\d+)", tick.get_text()):
            assert tick.get_position()[1] == approx(10.0 ** int(power[1]))


def test_savefig_follows_the_users_settings(tmp_path):
    figure = pacsim.plot(pacsim.run("thresholds", m=[5, 9], quantity="union"), width=4)
    figure.savefig(tmp_path / "usual.png")
    with matplotlib.rc_context({"savefig.dpi": 50, "savefig.transparent": True}):
        figure.savefig(tmp_path / "own.png")
    usual, own = (matplotlib.image.imread(tmp_path / f"{name}.png") for name in ("usual", "own"))
    assert (usual.shape[1], usual[0, 0, 3]) == (800, 1)
    assert (own.shape[1], own[0, 0, 3]) == (200, 0)


@pytest.mark.parametrize("spec", ["thresholds:n=9", "intervals:n=9", "rectangles:n=6,lo=1,hi=3"])
@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_sample_shows_the_version_space_of_the_table(spec, seed):
    problem = pacsim.Problem.from_spec(spec)
    errors = problem.losses.dense(slice(None)).astype(bool)
    options = ShowOptions.parse({"sample": "ordinary", "m": "0,1,3,8,20", "eps": 0.2, "seed": seed})
    sample = find_sample(problem, options)
    draws = (sample.points @ [1, sample.n][: sample.points.shape[1]]).astype(int)
    for stage in sample.stages:
        survivors = errors[:, ~errors[draws[: stage.m]].any(axis=0)]
        assert (stage.n_survivors, stage.n_bad) == (survivors.shape[1], (survivors.mean(axis=0) > 0.2).sum())
        assert disputed(sample, stage.m)[1].T.ravel().tolist() == survivors.any(axis=1).tolist()


def test_several_sizes_are_panels_or_frames(cli):
    figure = pacsim.show("rectangles:n=10^6", sample="ordinary", m=[5, 20, 80])
    assert [sum(len(line.get_xdata()) for line in ax.lines) for ax in figure.axes] == [5, 20, 80]
    cli("show", "intervals", "--m", "5,20,80", "-o", "sample.gif")
    with Image.open("sample.gif") as picture:
        assert picture.n_frames == 3


@pytest.mark.parametrize("command", [["run", "--m", "10,20"], ["sample-size"], ["certify", "--m", "10,20"]])
def test_a_figure_that_is_named_as_the_output_is_the_one_that_plot_draws(cli, command):
    arguments = [*command, "thresholds", "--trials", 1000, "-o"]
    assert "thresholds" in cli(*arguments, "direct.png").out
    cli(*arguments, "r.csv")
    cli("plot", "r.csv", "-o", "later.png")
    assert Path("direct.png").read_bytes() == Path("later.png").read_bytes()


def test_x_can_be_a_ratio():
    frame = pacsim.run(["parities:d=4", "parities:d=8"], m=[4, 16], quantity="misleading", method="exact")
    (ax,) = pacsim.plot(frame, x="m/d", panel="none").axes
    assert [list(line.get_xdata()) for line in ax.lines if "parities" in line.get_label()] == [[1, 4], [0.5, 2]]


def test_the_slack_says_which_sizes_it_leaves_out(cli):
    cli("run", "thresholds", "--m", "20,900", "--method", "direct", "-o", "r.csv")
    assert "Left out m = 900" in cli("plot", "r.csv", "--kind", "slack").err


def test_each_of_several_outputs_is_the_one_that_it_would_be_alone(cli):
    run = ["run", "thresholds", "--m", "10,20", "--trials", 100]
    for command, endings in (run, ["png", "csv", "tex"]), (["plot", "alone.csv"], ["svg", "png"]):
        cli(*command, *(word for ending in endings for word in ("-o", f"together.{ending}")))
        for ending in endings:
            cli(*command, "-o", f"alone.{ending}")
            assert Path(f"together.{ending}").read_bytes() == Path(f"alone.{ending}").read_bytes()


def test_a_figure_that_is_named_as_the_output_takes_a_style(cli):
    run = ["run", "thresholds", "--m", "10,20", "--trials", 100, "--style", "slides", "-o"]
    cli(*run, "slide.svg")
    assert 'width="720pt"' in Path("slide.svg").read_text()
    assert "--style is for a figure" in cli(*run, "r.csv", status=2).err
