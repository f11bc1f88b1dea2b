// The inbox's keys, and keeping the user's place and ticks across a decision.

const PLACE = "skill-evo inbox";
const cards = [...document.querySelectorAll(".proposal")].filter((card) => card instanceof HTMLElement);
const ticks = [...document.querySelectorAll("input[form=several]")].filter((box) => box instanceof HTMLInputElement);

/** @param {Element} card */
function isInView(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return top < innerHeight - 40 && bottom > 100;
}

// A key answers the proposal that has the focus, and only while that can be seen.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLTextAreaElement) {
    return;
  }
  const card = document.activeElement?.closest(".proposal");
  const control = /^[a-z]$/.test(event.key) && card?.querySelector(`[aria-keyshortcuts="${event.key}"]`);
  if (card && control instanceof HTMLElement) {
    event.preventDefault();
    if (isInView(card)) {
      control.click();
    } else {
      card.scrollIntoView();
    }
  }
});

for (const [index, card] of cards.entries()) {
  card.addEventListener("submit", () => {
    const ticked = ticks.filter((box) => box.checked).map((box) => box.name);
    sessionStorage.setItem(PLACE, JSON.stringify({ next: cards[index + 1]?.id, ticked }));
  });
  // Only "Yes" sends a new wording along, so a tick or a trial would take the old one.
  const wording = card.querySelector("textarea");
  wording?.addEventListener("input", () => {
    const isEdited = wording.value !== wording.defaultValue;
    for (const control of card.querySelectorAll("input[form=several], [aria-keyshortcuts=t]")) {
      control.toggleAttribute("disabled", isEdited);
    }
  });
}

/** After a decision, only the card that followed the decided one gets the keys. */
function resume() {
  /** @type {{next?: string, ticked?: string[]}} */
  const { next, ticked } = JSON.parse(sessionStorage.getItem(PLACE) ?? "{}");
  sessionStorage.removeItem(PLACE);
  for (const box of ticks) {
    box.checked = ticked?.includes(box.name) ?? false;
  }
  const card = cards.find((it) => it.id === next);
  card?.before(...document.querySelectorAll("main > [role=status], main > [role=alert]"));
  card?.focus({ preventScroll: true });
  if (card && card !== cards[0]) {
    card.previousElementSibling?.scrollIntoView();
  }
}

if (new URLSearchParams(location.search).has("notice")) {
  resume();
} else if (!location.hash) {
  cards[0]?.focus({ preventScroll: true });
}

const tickAll = document.getElementById("tick-all");
if (tickAll instanceof HTMLInputElement) {
  tickAll.addEventListener("change", () => {
    for (const box of ticks) {
      box.checked = tickAll.checked;
    }
  });
}
