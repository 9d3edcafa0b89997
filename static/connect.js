// Shows "Connected" once the person's agent has made its first call.
const waiting = document.querySelector("[data-await-connection]");
if (waiting) {
  setInterval(async () => {
    if (document.hidden) return;
    const answer = await fetch(waiting.dataset.awaitConnection).catch(() => null);
    if (answer?.ok && (await answer.json()).data.connected) location.reload();
  }, 2000);
}
