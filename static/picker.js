// Suggests projects or lists for what is typed in a picker's box, and takes one as the choice.
const TYPING_PAUSE_MS = 150;

const choose = (picker, name, value, label) => {
  const select = picker.querySelector("select");
  if (select) {
    if (![...select.options].some((option) => option.value === value)) {
      select.add(new Option(label, value));
    }
    select.value = value;
    select.focus();
    select.dispatchEvent(new Event("change", { bubbles: true }));
    return;
  }
  const boxes = [...picker.querySelectorAll("[type=checkbox]")];
  const known = boxes.find((box) => box.value === value);
  const line = known?.parentElement ?? boxes[0].parentElement.cloneNode(true);
  Object.assign(line.querySelector("input"), { name, value, checked: true });
  line.querySelector("span").textContent = label;
  picker.querySelector(".choices").prepend(line);
  line.parentElement.scrollTop = 0;
};

for (const finder of document.querySelectorAll(".finder")) {
  const [box, suggestions] = finder.children;
  let timer, shownFor;

  const suggest = async () => {
    const query = box.value.trim();
    const address = `${finder.dataset.suggest}?${new URLSearchParams({ query })}`;
    const answer = query && (await fetch(address, { redirect: "error" }).catch(() => null));
    const html = answer?.ok ? await answer.text() : "";
    if (query !== box.value.trim()) return;
    shownFor = query;
    suggestions.innerHTML = html;
    suggestions.hidden = !html;
  };

  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_PAUSE_MS);
  });

  suggestions.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    box.value = "";
    box.focus();
    suggestions.hidden = true;
    choose(finder.closest(".picker"), finder.dataset.field, target.value, target.textContent);
  });

  finder.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && event.target === box && box.value.trim()) {
      // Enter takes the best match. It never sends a form whose choice has not been seen.
      event.preventDefault();
      if (suggestions.hidden || shownFor !== box.value.trim()) await suggest();
      if (!suggestions.hidden) suggestions.querySelector("button")?.click();
    } else if (step && !suggestions.hidden) {
      event.preventDefault();
      const stops = [box, ...suggestions.querySelectorAll("button")];
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    } else if (event.key === "Escape" && !suggestions.hidden) {
      event.stopPropagation();
      suggestions.hidden = true;
      box.focus();
    }
  });

  for (const leaving of ["click", "focusin"]) {
    document.addEventListener(leaving, ({ target }) => {
      if (!finder.contains(target)) suggestions.hidden = true;
    });
  }
}
