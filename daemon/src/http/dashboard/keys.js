// A key answers the proposal that has the focus, and no other.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(event.key)) {
    return;
  }
  if (event.target instanceof HTMLTextAreaElement) {
    return;
  }
  const control = document.activeElement?.closest(".proposal")?.querySelector(`[aria-keyshortcuts="${event.key}"]`);
  if (control instanceof HTMLElement) {
    event.preventDefault();
    control.click();
  }
});

if (!location.hash) {
  document.getElementById("proposal-0")?.focus({ preventScroll: true });
}

const tickAll = document.getElementById("tick-all");
if (tickAll instanceof HTMLInputElement) {
  tickAll.addEventListener("change", () => {
    for (const box of document.querySelectorAll("input[form=several]")) {
      if (box instanceof HTMLInputElement) {
        box.checked = tickAll.checked;
      }
    }
  });
}
