"""The look of the frame around the pages: header, theme and sidebar."""

from __future__ import annotations

from typing import Any

import panel_material_ui as mui

from ..figures.assets import STATIC
from ..server.tuning import unlink_busy

_SHARED = {"shape": {"borderRadius": 6}, "typography": {"fontSize": 13, "button": {"textTransform": "none"}}}
_NIGHT = {"default": "#14181f", "paper": "#14181f"}
_THEME = {
    "light": {**_SHARED, "palette": {"primary": {"main": "#0072b2"}}},
    "dark": {**_SHARED, "palette": {"primary": {"main": "#56b4e9"}, "background": _NIGHT}},
}
_STYLE = {
    "& .header": {
        "backgroundColor": "#1c2330",
        "backgroundImage": "none",
        "boxShadow": "none",
        "color": "#fff",
    },
    "& .MuiToolbar-root": {"minHeight": "46px", "height": "46px"},
    "& .title": {"fontSize": "19px", "fontWeight": 500},
    "& .logo": {"height": "24px !important", "padding": 0},
    "& .MuiToolbar-root > .MuiBox-root:has(.child-wrapper)": {"minWidth": 0},
    "@media (max-width: 900px)": {"& .title": {"display": "none"}},
    "& .sidebar": {"backgroundImage": "none"},
}


def frame(header: list[Any], sidebar: Any, main: Any) -> mui.Page:
    page = mui.Page(
        title="tilescope",
        logo=STATIC / "logo.svg",
        favicon=STATIC / "logo.svg",
        header=header,
        sidebar=[sidebar],
        main=[main],
        sidebar_width=440,
        busy_indicator=None,
        theme_config=_THEME,
        sx=_STYLE,
    )
    unlink_busy(page)
    return page
