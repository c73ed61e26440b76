import { keepLive } from "./live";
import { showOnlyWhatApplies } from "./run-form";
import { uploadOnSubmit } from "./upload";

for (const region of document.querySelectorAll<HTMLElement>("[data-live]")) void keepLive(region);
for (const form of document.querySelectorAll<HTMLFormElement>("form#upload")) uploadOnSubmit(form);
for (const form of document.querySelectorAll<HTMLFormElement>("form#new-run")) showOnlyWhatApplies(form);
