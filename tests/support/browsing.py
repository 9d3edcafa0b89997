"""A person in Chromium."""

from axe_playwright_python.sync_playwright import Axe

from tests.support.team import PASSWORD

_UNWANTED = (
    # This list replaces Playwright's, so it repeats what that turns off for steady, offline runs.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay",
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch",
    # The browser's own toolbar and its spare processes, which take as much CPU as the pages.
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    "RenderDocument,SpareRendererForSitePerProcess",
)
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-quic",
    "--disable-gpu",
    "--kiosk",
    f"--disable-features={','.join(_UNWANTED)}",
]


def sign_in(tab, team, role, path="/"):
    tab.goto(team.server.url + path)
    tab.get_by_label("Email").fill(team.emails[role])
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    tab.wait_for_url(team.server.url + path)


def faults(tab):
    """What axe finds that is serious, each with the first element at fault."""
    found = Axe().run(tab).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]


def sound(tab):
    """The page fits a phone, and axe finds nothing serious."""
    size = tab.viewport_size
    tab.wait_for_load_state()
    tab.set_viewport_size({"width": 360, "height": 740})
    assert faults(tab) == [], tab.url
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360, tab.url
    tab.set_viewport_size(size)
