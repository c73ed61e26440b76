import { find } from "../dom";
import { sendToApi } from "./api-form";
import { keepLive } from "./live";
import { showOnlyWhatApplies } from "./run-form";
import { uploadOnSubmit } from "./upload";

for (const region of document.querySelectorAll<HTMLElement>("[data-live]")) void keepLive(region);
for (const form of document.querySelectorAll<HTMLFormElement>("form#upload")) uploadOnSubmit(form);
for (const form of document.querySelectorAll<HTMLFormElement>("form#new-run")) showOnlyWhatApplies(form);

// On the document, since live regions replace their controls.
document.addEventListener("submit", (event) => {
  const form = event.target as HTMLFormElement;
  if (!form.hasAttribute("data-api")) return;
  event.preventDefault();
  void sendToApi(form, event.submitter);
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
