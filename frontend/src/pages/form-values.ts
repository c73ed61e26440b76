export type Values = Record<string, unknown>;
export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export const controlsOf = (form: HTMLFormElement) => [...form.querySelectorAll<Control>("[name]")];

export function withFiles(form: HTMLFormElement): FormData {
  const body = new FormData(form);
  for (const [name, value] of [...body]) if (value instanceof File && !value.name) body.delete(name);
  return body;
}

/** Ticked boxes make a list, and a name like files.0.path a list of objects. */
export function valuesOf(form: HTMLFormElement): Values {
  const values: Values = {};
  for (const control of controlsOf(form)) {
    const [name, index, key] = control.name.split(".");
    if (control instanceof HTMLInputElement && control.type === "checkbox") {
      values[name] = [...((values[name] as string[]) ?? []), ...(control.checked ? [control.value] : [])];
    } else if (key) {
      values[name] ??= [];
      const rows = values[name] as Values[];
      rows[Number(index)] = { ...rows[Number(index)], [key]: control.value };
    } else values[name] = parsed(control, control.value);
  }
  return values;
}

export function parsed({ type, dataset }: Control, text: string): unknown {
  if (dataset.as === "list") return pieces(text, /,/);
  if (dataset.as === "json") return JSON.parse(text);
  if (type === "number") return text ? Number(text) : null;
  if (dataset.as !== "table") return text;
  // A name that has several lines takes the values of them all.
  const table = new Map<string, string[]>();
  for (const [name, ...values] of pieces(text, /\n/).map((line) => pieces(line, /[=:;|]|,?\s/)))
    table.set(name, [...new Set([...(table.get(name) ?? []), ...values])]);
  return Object.fromEntries(table);
}

/** As the page came, or as it was last saved. */
export function firstValue(control: Control): string {
  if (!(control instanceof HTMLSelectElement)) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0]).value;
}

export function setFirstValue(control: Control, value: unknown): void {
  const [text, shown] = [Array.isArray(value) ? value.join(", ") : String(value ?? ""), control.value];
  if (!(control instanceof HTMLSelectElement)) control.defaultValue = text;
  else for (const option of control.options) option.defaultSelected = option.value === text;
  control.value = shown;
}

function pieces(text: string, separator: RegExp): string[] {
  return text
    .split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);
}
