/** A form whose fields outlast the page, in this tab's storage, until it is reset. */
export class Draft {
  private readonly name: string;

  constructor(
    readonly form: HTMLFormElement,
    prefix: string,
  ) {
    this.name = `${prefix}draft:${form.id}`;
    const kept = sessionStorage.getItem(this.name);
    if (kept) this.set(JSON.parse(kept));
    form.addEventListener("input", () => this.set({}));
    form.addEventListener("reset", () => sessionStorage.removeItem(this.name));
  }

  field(name: string): HTMLInputElement {
    return this.form.elements.namedItem(name) as HTMLInputElement;
  }

  values(): Record<string, string> {
    return Object.fromEntries(new FormData(this.form)) as Record<string, string>;
  }

  /** Names that the form has no field for are passed over. */
  set(values: object): void {
    for (const [name, value] of Object.entries(values)) if (this.field(name)) this.field(name).value = String(value);
    sessionStorage.setItem(this.name, JSON.stringify(this.values()));
  }
}
