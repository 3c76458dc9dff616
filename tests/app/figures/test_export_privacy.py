"""By default no file holds the user's source, comments or paths, and each still reopens to its picture."""

import base64
import json
import pickle
import re
import zlib
from dataclasses import dataclass, replace

import pytest
from support import samples
from support.exports import extract
from support.pictures import MMA, Svg, pdf_text
from support.samples import WITH_GAPS
from support.sources import LOAD, encoding
from support.terminal import run
from support.views import DIVISION, MOJO, PLAN, TF32
from support.visiting import Visitor

import tilescope as ts
from tilescope.app.figures import download
from tilescope.app.figures.confirm import report_state
from tilescope.app.figures.export import render
from tilescope.app.figures.options import Options
from tilescope.app.figures.ownership import tile
from tilescope.app.figures.writers import FORMATS
from tilescope.app.pages.compare.store import examples as compare_examples
from tilescope.app.pages.explore.examples import examples as explore_examples
from tilescope.app.pages.shared_memory.store import examples as memory_examples
from tilescope.app.states import ViewState
from tilescope.app.widgets.export_dialog import state_job
from tilescope.layouts.core.evidence import REPORTS
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.reading import parse_query
from tilescope.layouts.probes.report import read_report

SECRET = "hush"
PATH = f"{SECRET} dir/{SECRET}_kernel"
MFMA = "v_mfma_f32_16x16x16_f16"
TILED = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})"
ONE_WAVE = encoding([], [[1], [2]], [], [], [2], [0])
FORMULA = f"int {SECRET}_other = row + col;\nint offset = row * 64 + (col ^ row % 8 * 8);  // {SECRET}"
OTHER_BRANCH = f"#define {SECRET}_mode 0\n#if {SECRET}_mode\n{LOAD}\n#endif"
REASSIGNED = "auto tv = make_layout(make_shape(_32{}, _4{}));\nif (hush) tv = other();"


def in_c(text):
    return f"// {SECRET} comment\nconstexpr int {SECRET}_unused = 7; /* {SECRET} */\n{text}\n// {SECRET}"


def in_python(text):
    return f"# {SECRET} comment\n{SECRET}_unused = 7\n{text}\n"


def noted(text):
    return f"// {SECRET}\n{text} // {SECRET} again, in prose"


def assert_private(data):
    """Also within the packed picture of an HTML file."""
    blocks = [zlib.decompress(base64.b64decode(text)) for text in re.findall(rb'"block":"([^"]+)"', data)]
    assert blocks or not data.lower().startswith(b"<!doctype html")
    for part in (re.sub(rb'"block":"[^"]+"', b"", data), *blocks):  # Base64 may spell it by chance.
        at = part.lower().find(SECRET.encode())
        assert at < 0, part[max(at - 80, 0) : at + 40]


def drawing(data):
    """An SVG without its record."""
    return re.sub(rb"<metadata>.*?</metadata>", b"", data, flags=re.DOTALL)


def redrawn(data):
    """Each picture of the page that an export opens."""
    with Visitor() as visitor:
        state = extract(data)
        page = visitor.visit(state["page"], state).page
        assert not visitor.complaints
        return (drawing(render(build(), "svg")) for build in page.exports().values())


# Each command's arguments. A pair is a file's ending and its text.
COMMANDS = {
    **{view: ["export", (".hpp", in_c(LOAD)), "--view", view] for view in ("tile", "registers", "both")},
    "wiring": ["export", (".hpp", in_c(LOAD)), "--view", "wiring", "--at", "17,40"],
    "other branch": ["export", (".hpp", OTHER_BRANCH), "--pick", "3"],
    "reassigned": ["export", (".cu", REASSIGNED), "--pick", "tv", "--shape", "16x8"],
    "dsl": ["export", (".py", in_python(samples.NOTATIONS["cute dsl"].text)), "--shape", "16x8"],
    "xor": ["export", (".mlir", noted(samples.NOTATIONS["linear"].text)), "--shape", "8x8"],
    "sparse": ["export", (".cu", in_c(samples.NOTATIONS["asm"].text)), "--operand", "index"],
    "unread words": ["export", (".s", f"{MFMA} {SECRET} words"), "--pick", "1"],
    "tcgen05": ["export", (".ptx", noted("tcgen05.ld.sync.aligned.16x256b.x2.b32"))],
    "product": ["export", (".ptx", noted(MMA)), "--view", "product", "--at", "3,5"],
    "block gemm": ["gemm", (".txt", noted(f"block_gemm({MFMA}, warps=2x1)")), "--at", "3,5"],
    "ck gemm": ["gemm", (".hpp", in_c(f"using G = {samples.NOTATIONS['warp gemm'].text};"))],
    "memory": ["banks", "--memory", (".cu", FORMULA), "--shape", "16x64", "--dtype", "f16"],
    "descriptor": [
        "banks",
        "--memory",
        (".hpp", in_c(samples.MEMORIES[-1])),
        "--pick",
        "tile",
        "--dtype",
        "f16",
    ],
    "banks": [
        "banks",
        "--read",
        (".hpp", in_c(LOAD)),
        "--memory",
        (".cu", noted("row * 64 + col")),
        "--dtype",
        "f16",
    ],
    "cute b": [
        "banks",
        "--read",
        (".cu", in_c(f"auto mma = {TILED};")),
        "--operand",
        "B",
        "--memory",
        (".cu", noted("Layout<Shape<_32,_64>, Stride<_64,_1>>")),
        "--solve",
        "--arch",
        "sm_80",
    ],
    "addresses": [
        "banks",
        "--addresses",
        (".cu", f"/* {SECRET} */ lane * 8"),
        "--lane-bytes",
        "4",
        "--arch",
        "sm_90",
    ],
    "compare": ["compare", (".hpp", in_c(LOAD)), (".mlir", noted(samples.MFMA)), "--arch", "gfx942"],
    "chain": ["compare", (".ptx", noted(TF32)), (".cu", noted(TF32)), "--chain"],
    "algebra": [
        "algebra",
        (
            ".py",
            in_python(f"{SECRET}_a = cute.make_layout((4, 6))\nr = cute.zipped_divide({SECRET}_a, (2, 3))"),
        ),
        "--pick",
        "r",
    ],
    "plan": ["tmem", (".toml", f"# {SECRET}\n{PLAN}")],
    "mojo": ["tmem", (".mojo", in_python(f"alias Scores = {MOJO}"))],
}


def arguments(name, folder):
    for number, word in enumerate(COMMANDS[name]):
        if isinstance(word, tuple):
            path = folder / f"{PATH}{number}{word[0]}"
            path.parent.mkdir(exist_ok=True)
            path.write_text(word[1])
            word = path
        yield word


@pytest.mark.parametrize("name", COMMANDS)
def test_no_file_of_a_command_holds_the_source_and_each_reopens(tmp_path, name):
    outputs = [word for ending in FORMATS for word in ("-o", tmp_path / f"a.{ending}")]
    run(*arguments(name, tmp_path), *outputs, "--scale", "0.2")
    for ending in FORMATS:
        assert_private((tmp_path / f"a.{ending}").read_bytes())
    assert SECRET not in pdf_text(tmp_path / "a.pdf")
    svg = (tmp_path / "a.svg").read_bytes()
    assert all(
        extract((tmp_path / f"a.{ending}").read_bytes()) == extract(svg) for ending in ("html", "json")
    )
    assert drawing(svg) in redrawn(svg)


@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if name not in ("addresses", "product", "block gemm")]
)
def test_embed_adds_the_source_and_draws_the_same(tmp_path, name):
    run(*arguments(name, tmp_path), "-o", tmp_path / "a.svg")
    run(*arguments(name, tmp_path), "-o", tmp_path / "b.svg", "--embed")
    bare, embedded = ((tmp_path / file).read_bytes() for file in ("a.svg", "b.svg"))
    assert SECRET in json.dumps(extract(embedded))
    assert drawing(bare) == drawing(embedded) and drawing(bare) in redrawn(embedded)


def test_a_manifest_embeds_only_where_it_says_so(tmp_path):
    (tmp_path / f"{SECRET}.hpp").write_text(in_c(LOAD))
    figure = f'[[figure]]\nlayout = "{SECRET}.hpp"\noutput = '
    (tmp_path / "figures.toml").write_text(f'{figure}"a.svg"\n{figure}"b.svg"\nembed = true')
    run("figures", tmp_path / "figures.toml")
    assert_private((tmp_path / "a.svg").read_bytes())
    assert extract((tmp_path / "b.svg").read_bytes())["source"]["files"][0][1] == in_c(LOAD)


def test_a_notebook_holds_no_source():
    memory = ts.parse_memory({PATH: FORMULA}, shape=(16, 64), dtype="f16")
    for thing in (ts.parse({PATH: OTHER_BRANCH}, pick=3), memory):
        bundle = thing._repr_mimebundle_()
        assert "image/svg+xml" in bundle
        assert_private(json.dumps(bundle).encode())


def test_a_name_is_stored_only_if_it_is_drawn(tmp_path):
    encoding = ts.parse(LOAD).origin
    layout = replace(
        ts.parse(LOAD),
        name=SECRET,
        source=None,
        origin=replace(encoding, labels={encoding.components[1]: SECRET}),
    )
    ts.export(layout, tmp_path / "a.svg", title="Figure 3")
    assert_private((tmp_path / "a.svg").read_bytes())
    ts.export(layout, tmp_path / "a.svg", view="wiring")
    svg = (tmp_path / "a.svg").read_bytes()
    assert SECRET in Svg(tmp_path / "a.svg").words("panels") and drawing(svg) in redrawn(svg)


def test_a_layout_that_no_notation_can_write_reopens(tmp_path):
    ts.export(WITH_GAPS, tmp_path / "a.svg", view="both")
    svg = (tmp_path / "a.svg").read_bytes()
    assert drawing(svg) in redrawn(svg)


def file_of(query, wrap=noted):
    query = Query.of(query) if isinstance(query, str) else query
    return query._replace(files=((PATH, wrap(query.text)),)).stored()


def with_secrets(state):
    return {
        name: file_of(value) if isinstance(value, Query) and value.text else value
        for name, value in state.items()
    }


HIDDEN = file_of(LOAD)  # In a tab that is not on show.
PAGES = {
    **{
        f"explore {title}": ("explore", with_secrets(state))
        for title, state in explore_examples().items()
        if "1024" not in title and state["source"].text.count("Problem::") == 0
    },
    **{
        f"compare {title}": ("compare", {"ttgir": HIDDEN, "next_a": HIDDEN} | with_secrets(state))
        for title, state in compare_examples().items()
    },
    **{
        f"banks {title}": ("shared_memory", {"addresses": SECRET} | with_secrets(state))
        for title, state in memory_examples().items()
    },
    "operations": (
        "explore",
        {"source": file_of(LOAD, in_c), "steps": [["reduce", "1"]], "other": SECRET, "at": [3]},
    ),
    "transposed": (
        "compare",
        {"a": file_of(MFMA), "b": file_of(MFMA), "transposed": True, "view": "registers"},
    ),
    "formula": ("shared_memory", {"memory": file_of(FORMULA, str), "shape": "16x64", "dtype": "f16"}),
    "addresses": (
        "shared_memory",
        {"mode": "addresses", "addresses": f"/* {SECRET} */ lane * 8", "arch": "sm_90", "read": HIDDEN},
    ),
    "cp.async": (
        "shared_memory",
        {"mode": "addresses", "addresses": "lane * 16", "address_op": "cp.async.cg", "arch": "sm_90"}
        | {"global_addresses": f"/* {SECRET} */ lane * 32"},
    ),
    "plan": ("tensor_memory", {"plan": f"# {SECRET}\n{PLAN}", "mojo": HIDDEN, "step": 1}),
    "load": (
        "tensor_memory",
        {"tab": "access", "access": file_of("tcgen05.ld.sync.aligned.16x256b.x2.b32"), "plan": SECRET},
    ),
    "mma": (
        "tensor_memory",
        {"tab": "access", "access": file_of("tcgen05.mma.cta_group::1.kind::f16 m64n16k16")},
    ),
    "via": (
        "tensor_memory",
        {
            "tab": "access",
            "access": file_of("tmem(accumulator, 128x16, f32) via tcgen05.ld.sync.aligned.32x32b.x8.b32"),
        },
    ),
    "descriptor": (
        "tensor_memory",
        {"tab": "descriptors", "descriptor": "0x4000404000010040", "access": HIDDEN},
    ),
    "mojo": (
        "tensor_memory",
        {"tab": "mojo", "mojo": file_of(f"alias S = {MOJO}", in_python), "mojo_view": "A"},
    ),
    "instruction": (
        "instructions",
        {"chosen": file_of(MFMA), "words": SECRET, "gemm_given": HIDDEN, "selected": ["A", 1, 2]},
    ),
    "tcgen05": ("instructions", {"chosen": "tcgen05.ld.sync.aligned.32x32b.x2.b32"}),
    "built gemm": ("instructions", {"tab": "gemm", "chosen": file_of(MFMA), "gemm_given": HIDDEN}),
    "ck gemm": (
        "instructions",
        {"tab": "gemm", "gemm_form": "given", "gemm_given": file_of(samples.NOTATIONS["xdl"])},
    ),
    "confirm": ("confirm", {"recording": "rows", "partner": HIDDEN, "memory": SECRET, "write": HIDDEN}),
}


def downloaded(name, page, view, format="svg", **options):
    """As the dialog orders it."""
    options = Options.read(options)
    state = pickle.loads(pickle.dumps(state_job(page, view, options.embed)))
    order = download.ExportRequest(page.exports()[view], view, format, options, state, Options(), ())
    return zlib.decompress(download.download(order)["data"])


@pytest.mark.parametrize("case", PAGES)
def test_no_download_holds_the_source_and_each_reopens(case):
    name, state = PAGES[case]
    with Visitor() as visitor:
        page = visitor.visit(name, state).page
        assert page.exports()
        files = [downloaded(name, page, view) for view in page.exports()]
        others = [downloaded(name, page, next(iter(page.exports())), format) for format in ("html", "json")]
    for data in files + others:
        assert_private(data)
    for data in files[-2:]:
        assert drawing(data) in redrawn(data)


@pytest.mark.parametrize(
    "text",
    [
        DIVISION,
        "upcast<4>((8,16):(16,1))",
        "complement(4:2, 24)",
        "composition(Swizzle<2,0,2>{}, (4,4):(4,1))",
        "logical_divide((8,6):(6,1), make_tile(2:2, 3:1))",
        "tile_to_shape((2,2):(2,1), (4,6))",
        "right_inverse((4,2):(2,1))",
        "Swizzle<2,0,2>",
    ],
)
def test_the_algebra_reopens_with_its_operands(tmp_path, text):
    run("algebra", noted(text), "-o", tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_bytes()
    assert_private(svg)
    assert drawing(svg) in redrawn(svg)


@pytest.mark.parametrize(
    "form",
    [
        {"tab": "layout", "layout": file_of(LOAD, in_c), "memory": noted("pad(8)"), "dtype": "f16"},
        {"tab": "operand", "layout": file_of(LOAD, in_c), "instruction": noted(MFMA), "partner": HIDDEN},
        {"tab": "banks", "layout": file_of("broken ("), "read": HIDDEN, "memory": FORMULA},
    ],
)
def test_a_layout_that_passed_on_a_card_is_exported_evaluated(form):
    shipped = read_report((REPORTS / "h100.json").read_bytes())
    passed = next(result for result in shipped.results if result.kind == "product")
    with Visitor() as visitor:
        page = visitor.visit("confirm", report_state(shipped, probe=passed.name).stored() | form).page
        data = downloaded("confirm", page, "Result")
    assert (b"Your layout" in data) == (form["tab"] != "banks")
    assert_private(data)
    assert drawing(data) in redrawn(data)


def test_operations_hand_over_what_the_axes_mean():
    source = samples.NOTATIONS["warp gemm"]._replace(operand="B")
    with Visitor() as visitor:
        page = visitor.visit("explore", {"source": source, "steps": [["embed_outer", ONE_WAVE]]}).page
        shown, handed = page.store.picture.layout, parse_query(page.offers())
    assert (handed.dims, handed.dtype) == (shown.dims, shown.dtype) == (("n", "k"), "f16")


def test_a_field_that_nothing_evaluates_keeps_no_text():
    @dataclass(frozen=True, kw_only=True)
    class NewState(ViewState):
        page = "new"

        kernel: Query = Query()  # noqa: RUF009
        command: str = ""
        lines: tuple[str, ...] = ()
        tab: str = "accesses"
        line: int | None = None

    text = f"nvcc -I/{SECRET} gemm.cu"
    state = NewState(kernel=Query.of(SECRET), command=text, lines=(text,), tab="banks", line=12)
    data = render(tile(ts.parse(MFMA)), "svg", state=state)
    assert extract(data) == {"page": "new", "tab": "banks", "line": 12}
