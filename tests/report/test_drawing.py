import re

from matplotlib.figure import Figure

from gmdhgen.report.drawing import as_svg


@as_svg
def two_plots(left):
    figure = Figure((4, 2))
    for start in (left, 0.55):
        figure.add_axes((start, 0.1, 0.4, 0.8)).plot([0, 1])
    return figure


def test_the_last_bits_of_a_layout_change_no_byte_and_each_plot_keeps_its_clip():
    svg = str(two_plots(0.1))
    is_same = svg == two_plots(0.1 + 1e-15)
    assert is_same
    clips = re.findall(r'<clipPath id="(\w+)"', svg)
    assert len({*clips}) == 2
    assert {*re.findall(r"url\(#(\w+)\)", svg)} == {*clips}
