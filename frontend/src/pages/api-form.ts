import { call, newKey, Refusal } from "../api";
import { make, tell } from "../dom";
import { controlsOf, firstValue, parsed, setFirstValue, type Values, valuesOf, withFiles } from "./form-values";
import { refresh } from "./live";

/** Of the forms that have been sent, and have had no answer. */
const keys = new WeakMap<HTMLFormElement, string>();
const sentAgain = new WeakSet<HTMLFormElement>();

/**
 * Send a form to the API, by the method in its data-api. Afterwards the page reloads, unless the form has:
 * data-then, an address or "page" for the answer's own; data-done, a message; or data-show, a secret in the answer.
 * In its data-confirm, a field's name in braces stands for its value.
 */
export async function sendToApi(form: HTMLFormElement): Promise<void> {
  // Not form.dataset, which a field named dataset would hide.
  const options = ["api", "confirm", "then", "done", "show", "refresh"].map((name) =>
    form.getAttribute(`data-${name}`),
  );
  const [api, question, then, done, show, region] = options;
  if (form.ariaBusy) {
    if (form.hasAttribute("data-on-change")) sentAgain.add(form);
    return;
  }
  const values = valuesOf(form);
  const isEdit = api === "PATCH" && !("version" in values);
  const body = isEdit ? changesIn(form) : form.querySelector("[type=file]") ? withFiles(form) : values;
  if (!body) return done ? tell(form, "good", done) : tell(form, "error", "Nothing has been changed.");
  if (question && !confirm(question.replace(/{(\w+)}/g, (all, name) => String(values[name] ?? all)))) return;
  form.ariaBusy = "true";
  tell(form);
  const key = keys.get(form) ?? newKey();
  keys.set(form, key);
  try {
    const answer = await call<Values>(String(api), form.action, api === "DELETE" ? undefined : body, key);
    keys.delete(form);
    if (isEdit) takeAnswer(form, values, answer);
    if (show) tell(form, "good", "Copy this now. It is not shown again.", secret(String(answer[show])));
    else if (done) tell(form, "good", done);
    // The form stays busy until the next page has come.
    else return then ? location.assign(then === "page" ? String(answer.page) : then) : location.reload();
    if (region) await refresh(document.getElementById(region) as HTMLElement);
  } catch (error) {
    if (error instanceof Refusal && error.status < 500) keys.delete(form);
    const theirs = error instanceof Refusal && (error.answer as { current?: Values } | null)?.current;
    tell(form, "error", (error as Error).message, ...(theirs ? choiceBetween(form, theirs) : []));
    sentAgain.delete(form);
  }
  form.ariaBusy = null;
  if (sentAgain.delete(form)) await sendToApi(form);
}

/** Only the fields that were changed, with what they were as `base`. */
function changesIn(form: HTMLFormElement): Values | null {
  const changed = controlsOf(form).filter((control) => control.value !== firstValue(control));
  const by = (text: typeof firstValue) => Object.fromEntries(changed.map((c) => [c.name, parsed(c, text(c))]));
  return changed.length ? { ...by((control) => control.value), base: by(firstValue) } : null;
}

/** Show what is stored now, except where more has been typed meanwhile. Those fields keep their base. */
function takeAnswer(form: HTMLFormElement, sent: Values, stored: Values): void {
  for (const control of controlsOf(form)) {
    const isAsSent = String(parsed(control, control.value)) === String(sent[control.name]);
    setFirstValue(control, isAsSent ? stored[control.name] : sent[control.name]);
    if (isAsSent) control.value = firstValue(control);
  }
}

function choiceBetween(form: HTMLFormElement, theirs: Values): HTMLElement[] {
  function choose(keepsMine: boolean): void {
    for (const control of controlsOf(form).filter(({ name }) => name in theirs)) {
      setFirstValue(control, theirs[control.name]);
      if (!keepsMine) control.value = firstValue(control);
    }
    if (changesIn(form)) void sendToApi(form);
    else tell(form);
  }
  const button = (text: string, keepsMine: boolean) =>
    make("button", { className: "plain", type: "button", onclick: () => choose(keepsMine) }, text);
  return [make("span", { className: "row" }, button("Keep mine", true), button("Keep theirs", false))];
}

function secret(value: string): HTMLElement {
  return make("input", {
    value,
    readOnly: true,
    ariaLabel: "To copy",
    onfocus: (event) => (event.target as HTMLInputElement).select(),
  });
}
