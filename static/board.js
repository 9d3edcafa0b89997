// Every move posts the card's own form, and the server's answer replaces the board.
const board = document.getElementById("board");
let moves = Promise.resolve();

function allowDragging() {
  for (const column of board.querySelectorAll(".board-cards")) {
    Sortable.create(column, {
      group: "cards",
      draggable: ".movable",
      filter: "button",
      preventOnFilter: false,
      sort: false,
      delay: 200,
      delayOnTouchOnly: true,
      onAdd: ({ item, to }) => move(item, to.dataset.status),
    });
  }
}

// One at a time, so that an older answer never replaces a newer one.
function move(card, status) {
  const form = card.querySelector("form");
  const body = new URLSearchParams(new FormData(form));
  body.set("status", status);
  moves = moves.then(() => send(form.action, body, card.id)).catch(() => location.reload());
}

async function send(address, body, cardId) {
  const answer = await fetch(address, { method: "POST", body });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const way = document.activeElement.dataset.way;
  const hadFocus = board.contains(document.activeElement);
  board.replaceChildren(...page.getElementById("board").children);
  allowDragging();

  const notice = page.querySelector(".notice");
  for (const old of document.querySelectorAll(".notice")) old.remove();
  if (answer.ok) document.getElementById("board-news").textContent = notice?.textContent ?? "";
  else board.before(notice);

  if (!hadFocus) return;
  const card = document.getElementById(cardId);
  (card?.querySelector(`[data-way="${way}"]`) ?? card?.querySelector("a") ?? board).focus();
}

board.addEventListener("submit", (event) => {
  event.preventDefault();
  move(event.target.closest(".board-card"), event.submitter.value);
});

board.addEventListener("keydown", (event) => {
  const way = event.shiftKey && { ArrowLeft: "left", ArrowRight: "right" }[event.key];
  const button = way && event.target.closest(".board-card")?.querySelector(`[data-way="${way}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
});

allowDragging();
