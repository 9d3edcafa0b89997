// Keeps the AI Inbox's count current while the page is open.
{
  const holder = document.getElementById("inbox-link");
  const link = holder.querySelector("a");
  const atFirst = parseInt(link.querySelector(".pill")?.textContent ?? "0");

  const refresh = async () => {
    if (document.hidden) return;
    const answer = await fetch(holder.dataset.countAt, { redirect: "error" }).catch(() => null);
    if (!answer?.ok) return;
    const { waiting } = await answer.json();
    link.querySelector(".pill")?.remove();
    if (waiting) {
      const badge = link.appendChild(document.createElement("span"));
      badge.className = "pill tint tint-indigo ms-auto";
      badge.textContent = waiting < 100 ? waiting : "99+";
    }
    document.getElementById("inbox-news")?.toggleAttribute("hidden", Math.min(waiting, 99) <= atFirst);
  };
  setInterval(refresh, 10_000);
  document.addEventListener("visibilitychange", refresh);
}
