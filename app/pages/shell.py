"""The frame around a page: header, theme and sidebar."""

from __future__ import annotations

import panel as pn
import panel_material_ui as mui

from .assets import STATIC
from .explore.page import Explore
from .tuning import unlink_busy

_HEADER = "#1c2330"
_SHARED = {"shape": {"borderRadius": 6}, "typography": {"fontSize": 13, "button": {"textTransform": "none"}}}
_THEME = {
    "light": {**_SHARED, "palette": {"primary": {"main": "#0072b2"}}},
    "dark": {
        **_SHARED,
        "palette": {"primary": {"main": "#56b4e9"}, "background": {"default": "#14181f", "paper": "#14181f"}},
    },
}
_STYLE = {
    "& .header": {
        "backgroundColor": _HEADER,
        "backgroundImage": "none",
        "boxShadow": "none",
        "color": "#fff",
    },
    "& .MuiToolbar-root": {"minHeight": "46px", "height": "46px"},
    "& .title": {"fontSize": "19px", "fontWeight": 500},
    "& .logo": {"height": "24px !important", "padding": 0},
    "& .sidebar": {"backgroundImage": "none"},
}


def build() -> mui.Page:
    """One visitor's page."""
    query = {
        name: [value.decode(errors="replace") for value in values]
        for name, values in pn.state.session_args.items()
    }
    explore = Explore(query)
    page = mui.Page(
        title="tilescope",
        logo=STATIC / "logo.svg",
        favicon=STATIC / "logo.svg",
        header=[explore.header],
        sidebar=[explore.sidebar],
        main=[explore.main],
        sidebar_width=440,
        busy_indicator=None,
        theme_config=_THEME,
        sx=_STYLE,
    )
    unlink_busy(page)
    explore.store.dark = page.dark_theme
    page.param.watch(lambda event: explore.store.param.update(dark=event.new), "dark_theme")
    return page
