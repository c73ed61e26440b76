import { call } from "../api";
import { make, tell } from "../dom";
import { refresh } from "./live";

type Values = Record<string, unknown>;

/**
 * Send a form to the API, by the method in its data-api. Afterwards the page reloads, unless the form has:
 * data-then, an address or "page" for the answer's own; data-done, a message; or data-show, a secret in the answer.
 */
export async function sendToApi(form: HTMLFormElement, button: HTMLElement | null): Promise<void> {
  // Not form.dataset, which a field named dataset would hide.
  const options = ["api", "confirm", "then", "done", "show", "refresh"].map((name) =>
    form.getAttribute(`data-${name}`),
  );
  const [api, question, then, done, show, region] = options;
  if (question && !confirm(question)) return;
  button?.toggleAttribute("disabled", true);
  tell(form);
  try {
    const body = form.querySelector("[type=file]") ? withFiles(form) : valuesOf(form);
    const answer = await call<Record<string, string>>(String(api), form.action, api === "DELETE" ? undefined : body);
    if (show) tell(form, "good", "Copy this now. It is not shown again.", secret(answer[show]));
    else if (done) tell(form, "good", done);
    else if (then) location.assign(then === "page" ? answer.page : then);
    else location.reload();
    if (region) await refresh(document.getElementById(region) as HTMLElement);
  } catch (error) {
    tell(form, "error", (error as Error).message);
  } finally {
    button?.toggleAttribute("disabled", false);
  }
}

function secret(value: string): HTMLElement {
  return make("input", {
    value,
    readOnly: true,
    ariaLabel: "To copy",
    onfocus: (event) => (event.target as HTMLInputElement).select(),
  });
}

function withFiles(form: HTMLFormElement): FormData {
  const body = new FormData(form);
  for (const [name, value] of [...body]) if (value instanceof File && !value.name) body.delete(name);
  return body;
}

/** Ticked boxes make a list, and a name like files.0.path a list of objects. */
function valuesOf(form: HTMLFormElement): Values {
  const values: Values = {};
  for (const control of form.querySelectorAll<HTMLInputElement>("[name]")) {
    const [name, index, key] = control.name.split(".");
    if (control.type === "checkbox") {
      values[name] = [...((values[name] as string[]) ?? []), ...(control.checked ? [control.value] : [])];
    } else if (key) {
      values[name] ??= [];
      const rows = values[name] as Values[];
      rows[Number(index)] = { ...rows[Number(index)], [key]: control.value };
    } else values[name] = parsed(control);
  }
  return values;
}

function parsed({ type, value, dataset }: HTMLInputElement): unknown {
  const pieces = (text: string, separator: RegExp) =>
    text
      .split(separator)
      .map((piece) => piece.trim())
      .filter(Boolean);
  if (dataset.as === "list") return pieces(value, /,/);
  if (dataset.as !== "table") return type === "number" && !value ? null : value;
  const lines = pieces(value, /\n/).map((line) => pieces(line, /[=:;|]|,?\s/));
  return Object.fromEntries(lines.map(([name, ...values]) => [name, values]));
}
