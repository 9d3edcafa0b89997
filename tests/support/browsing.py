from axe_playwright_python.sync_playwright import Axe

from tests.support.team import PASSWORD


def sign_in(tab, team, role, path):
    tab.goto(team.server.url + path)
    tab.get_by_label("Email").fill(team.emails[role])
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    tab.wait_for_url(team.server.url + path)


def sound(tab):
    """The page fits a phone, and axe finds nothing serious."""
    size = tab.viewport_size
    tab.wait_for_load_state()
    tab.set_viewport_size({"width": 360, "height": 740})
    found = Axe().run(tab).response["violations"]
    assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == [], tab.url
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360, tab.url
    tab.set_viewport_size(size)
