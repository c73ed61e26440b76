import { find } from "../dom";
import { type Control, controlsOf } from "./form-values";

const TICKS = "posefold:ticks";
const stored = <T>(name: string, usual: T): T => JSON.parse(sessionStorage.getItem(name) ?? "null") ?? usual;

/** What is entered in a form outlasts a reload of its page, for the controls that are still there. */
export function keepEntries(form: HTMLFormElement): void {
  const name = `posefold:entries:${form.getAttribute("data-keeps-entries")}`;
  const entries = stored<Record<string, string>>(name, {});
  // Not the control's name, which has its row's number.
  const idOf = (control: Control) => control.ariaLabel ?? control.id;
  for (const control of controlsOf(form)) {
    const value = entries[idOf(control)];
    const isOffered = !(control instanceof HTMLSelectElement) || [...control.options].some((o) => o.value === value);
    if (value !== undefined && isOffered) control.value = value;
  }
  form.addEventListener("input", ({ target }) => {
    entries[idOf(target as Control)] = (target as Control).value;
    sessionStorage.setItem(name, JSON.stringify(entries));
  });
}

/** Runs stay ticked across pages, searches and tables, until they are compared or unticked. */
export function keepTicks(form: HTMLFormElement): void {
  const [ticked, untick] = [new Set(stored<string[]>(TICKS, [])), find("#untick")];
  function show(): void {
    sessionStorage.setItem(TICKS, JSON.stringify([...ticked]));
    for (const box of form.querySelectorAll<HTMLInputElement>("[type=checkbox]")) box.checked = ticked.has(box.value);
    find("#compare-ticked").textContent = ticked.size ? `Compare ${ticked.size}` : "Compare";
    untick.hidden = !ticked.size;
  }
  function clear(): void {
    ticked.clear();
    show();
  }
  form.addEventListener("change", ({ target }) => {
    const { checked, value } = target as HTMLInputElement;
    ticked[checked ? "add" : "delete"](value);
    show();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.assign(`${form.action}?${new URLSearchParams([...ticked].map((run) => ["run", run]))}`);
    clear();
  });
  untick.onclick = clear;
  new MutationObserver(show).observe(form, { childList: true });
  addEventListener("pageshow", show);
  show();
}
