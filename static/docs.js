// The preview follows the editor. The server renders it, so it is what will be saved.
const source = document.querySelector("textarea[data-preview]");
let timer, latest;

async function preview() {
  const body = new URLSearchParams({ text: source.value, csrf_token: source.form.csrf_token.value });
  const mine = (latest = fetch(source.dataset.preview, { method: "POST", body }).catch(() => null));
  const response = await mine;
  const html = response?.ok && !response.redirected ? await response.text() : null;
  if (mine !== latest) return;
  if (html !== null) document.getElementById("preview").innerHTML = html;
  document.getElementById("preview-heading").textContent = html === null ? "Preview (out of date)" : "Preview";
}

// After a clash that side shows the other person's version, which has to stay in sight.
if (!source.form.querySelector("[data-clash]")) {
  source.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(preview, 300);
  });
}
