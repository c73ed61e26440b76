import { newKey } from "../api";
import { find } from "../dom";
import { sendToApi } from "./api-form";
import { keepLive } from "./live";
import { keepEntries, keepTicks } from "./remembered";
import { showOnlyWhatApplies } from "./run-form";
import { uploadOnSubmit } from "./upload";

const BUSY_MS = 10_000;

for (const region of document.querySelectorAll<HTMLElement>("[data-live]")) void keepLive(region);
for (const form of document.querySelectorAll<HTMLFormElement>("form#upload")) uploadOnSubmit(form);
for (const form of document.querySelectorAll<HTMLFormElement>("form#new-run")) showOnlyWhatApplies(form);
for (const form of document.querySelectorAll<HTMLFormElement>("form#compare")) keepTicks(form);
for (const form of document.querySelectorAll<HTMLFormElement>("form[data-keeps-entries]")) keepEntries(form);

// On the document, since live regions replace their controls.
document.addEventListener("submit", (event) => {
  const form = event.target as HTMLFormElement;
  if (form.hasAttribute("data-api")) {
    event.preventDefault();
    void sendToApi(form);
  } else if (form.getAttribute("method") === "post") {
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    // The user may stop the page from loading, which it is not told of. The server knows a form that comes twice.
    setTimeout(() => form.removeAttribute("aria-busy"), BUSY_MS);
  }
});
// The second click of a double click may come after the first has been answered.
document.addEventListener("click", (event) => {
  const button = (event.target as Element).closest<HTMLButtonElement>("form button");
  if (event.detail > 1 && button?.type === "submit") event.preventDefault();
});
// Also on going back to a page, whose forms are then for new requests.
addEventListener("pageshow", ({ persisted }) => {
  for (const form of persisted ? document.forms : []) form.ariaBusy = null;
  for (const key of document.querySelectorAll<HTMLInputElement>("[name=idempotency_key]")) key.value = newKey();
});
document.addEventListener("change", ({ target }) => {
  (target as Element).closest<HTMLFormElement>("form[data-on-change]")?.requestSubmit();
});
document.addEventListener("click", ({ target }) => {
  const dialog = (target as Element).closest<HTMLElement>("[data-opens]")?.dataset.opens;
  if (dialog) find<HTMLDialogElement>(`#${dialog}`).showModal();
  (target as Element).closest("[data-closes]")?.closest("dialog")?.close();
  for (const menu of document.querySelectorAll<HTMLDetailsElement>("details.menu"))
    menu.open &&= menu.contains(target as Node);
});
document.querySelector("[data-prints]")?.addEventListener("click", () => print());
