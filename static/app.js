// Loaded before the first paint, so that a dark system never sees a flash of light.
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => {
  document.documentElement.dataset.bsTheme = prefersDark.matches ? "dark" : "light";
};
followTheme();
prefersDark.addEventListener("change", followTheme);
document.documentElement.classList.add("js");

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  await navigator.clipboard.writeText(source.textContent);
  button.querySelector("span").textContent = "Copied";
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit-on-change]")) event.target.form.requestSubmit();
});

// A panel that floats over the page closes on Escape, or on a click elsewhere.
const openPanels = () => document.querySelectorAll("details.confirm[open]");
document.addEventListener("click", (event) => {
  for (const panel of openPanels()) panel.open = panel.contains(event.target);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const panel of openPanels()) {
    panel.open = false;
    panel.querySelector("summary").focus();
  }
});

document.addEventListener("DOMContentLoaded", () => {
  for (const current of document.querySelectorAll(":is(.tabs, .chips) > [aria-current]")) {
    const row = current.parentElement;
    row.scrollLeft = current.getBoundingClientRect().right - row.getBoundingClientRect().right + 48;
  }
  for (const select of document.querySelectorAll("select[data-guess-zone]")) {
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    if (!select.value && [...select.options].some((option) => option.value === zone)) {
      select.value = zone;
    }
  }
});
