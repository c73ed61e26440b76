import { API, call, Refusal } from "../../api";
import { find, make } from "../../dom";
import type { ReviewData } from "../data";
import { announce, fail, withdraw } from "../problems";
import { type Annotation, type Change, describe, newKey, type Revision } from "./kinds";
import { Outbox, type Unsaved } from "./outbox";

const LOOK_EVERY_MS = 3000;
const RETRY_AFTER_MS = [500, 1000, 2000, 4000];

/** What was so before, and the revision that this step left, by key. */
type Step = { before: Change; after: Change }[];

/**
 * The sequence's annotations: what the server has, under this browser's unsaved edits. Edits go one at a time, each
 * naming the revision that it builds on, so the server can refuse one that would overwrite a colleague's unseen.
 */
export class Store {
  onChange = () => {};
  readonly url: string;
  private readonly saved = new Map<string, Revision>();
  private readonly outbox: Outbox;
  private readonly steps: { undo: Step[]; redo: Step[] };
  private saving: Promise<void> | null = null;
  private trouble = "";
  private since = 0;

  constructor(private readonly data: ReviewData) {
    this.url = `${API}sequences/${data.sequence}/annotations/`;
    this.outbox = new Outbox(`posefold:${data.user}:${data.sequence}:`);
    this.steps = JSON.parse(sessionStorage.getItem(this.outbox.prefix) ?? '{"undo": [], "redo": []}');
    addEventListener("beforeunload", (event) => this.outbox.edits.length && event.preventDefault());
  }

  /** Load them, send what an earlier visit left unsaved, and keep up with colleagues. */
  async start(): Promise<void> {
    await this.look();
    this.changed();
    setInterval(() => document.hidden || this.look(), LOOK_EVERY_MS);
  }

  async look(): Promise<void> {
    const revisions = await call<Revision[]>("GET", `${this.url}?pixels=proxy&since=${this.since}`).catch(() => []);
    for (const revision of revisions) this.keep(revision);
    this.since = Math.max(this.since, revisions.at(-1)?.id ?? 0);
    if (revisions.length) this.onChange();
  }

  /** A swap belongs to one run, and only that of the run under review is among them. */
  all(): Annotation[] {
    const latest = new Map<string, Change>([
      ...this.saved,
      ...this.outbox.edits.map(({ change }) => [change.key, change] as const),
    ]);
    return [...latest.values()].filter(
      (each): each is Annotation =>
        each.data !== null && (each.kind !== "swap" || each.data.run === this.data.runs[0].id),
    );
  }

  get(key: string): Change | undefined {
    return this.outbox.edits.filter(({ change }) => change.key === key).at(-1)?.change ?? this.saved.get(key);
  }

  /** As one step of undoing. */
  edit(...changes: Change[]): void {
    this.steps.undo.push(changes.map((after) => ({ before: this.stateOf(after), after })));
    this.steps.redo = [];
    for (const change of changes) this.send(change);
    this.changed();
  }

  /** `undo` or `redo`. What someone else has changed since is left as they made it. */
  step(direction: "undo" | "redo"): void {
    const step = this.steps[direction].pop();
    if (!step) return;
    const [from, to] = direction === "undo" ? (["after", "before"] as const) : (["before", "after"] as const);
    for (const each of step) {
      if (isSame(this.stateOf(each[from]).data, each[from].data)) this.send(each[to]);
      else announce(`That has been changed since, by ${this.saved.get(each[from].key)?.author}, and is left as it is.`);
    }
    this.steps[direction === "undo" ? "redo" : "undo"].push(step);
    this.changed();
  }

  /** Resolves once the server has every edit. */
  async flush(): Promise<void> {
    while (this.saving) await this.saving;
  }

  private stateOf({ key, kind }: Change): Change {
    return { key, kind, data: this.get(key)?.data ?? null } as Change;
  }

  private send(change: Change): void {
    this.outbox.add({ change, mark: newKey(), base: this.saved.get(change.key)?.id ?? 0 });
  }

  private keep(revision: Revision): void {
    if (revision.id > (this.saved.get(revision.key)?.id ?? 0)) this.saved.set(revision.key, revision);
  }

  private changed(): void {
    this.steps.undo = this.steps.undo.slice(-200);
    sessionStorage.setItem(this.outbox.prefix, JSON.stringify(this.steps));
    if (this.outbox.edits.length && this.data.canEdit) this.saving ??= this.saveAll();
    this.showState();
    this.onChange();
  }

  private showState(): void {
    if (!this.data.canEdit) return;
    const [state, unsaved] = [find("#save-state"), this.outbox.edits.length];
    state.textContent = !unsaved ? "All saved" : this.trouble ? `${unsaved} not saved: ${this.trouble}` : "Saving…";
    state.className = `status ${!unsaved ? "done" : this.trouble ? "failed" : "queued"}`;
    for (const direction of ["undo", "redo"] as const)
      find<HTMLButtonElement>(`#${direction}`).disabled = !this.steps[direction].length;
  }

  private async saveAll(): Promise<void> {
    for (let failures = 0; this.outbox.edits.length; ) {
      this.trouble = await this.save(this.outbox.edits[0]);
      failures = this.trouble ? failures + 1 : 0;
      this.showState();
      this.onChange();
      if (failures)
        await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS[failures - 1] ?? RETRY_AFTER_MS.at(-1)));
    }
    this.saving = null;
  }

  /** Resolves to why it must be tried again, if it must. */
  private async save(edit: Unsaved): Promise<string> {
    const { change, mark, base } = edit;
    try {
      const revision = await call<Revision>("POST", `${this.url}?pixels=proxy`, { ...change, mark, base });
      this.keep(revision);
      this.outbox.remove(edit);
      this.outbox.rebase(change.key, revision.id);
    } catch (error) {
      const status = error instanceof Refusal ? error.status : 0;
      if (error instanceof Refusal && status === 409) await this.settle(edit, error.answer as Revision);
      else if (status === 400) {
        this.outbox.remove(edit);
        fail(error);
      } else return status >= 401 && status <= 404 ? "log in again in another tab, then reload" : "trying again";
    }
    return "";
  }

  private async settle(mine: Unsaved, theirs: Revision): Promise<void> {
    this.keep(theirs);
    this.trouble = "choose whose to keep";
    this.showState();
    const what = theirs.data ? `changed this too (${describe(theirs)})` : "removed what you have changed";
    const keepMine = await new Promise<boolean>((resolve) => {
      const choice = (text: string, answer: boolean) =>
        make("button", { className: "plain", onclick: () => resolve(answer) }, text);
      find("#conflict").replaceChildren(
        make(
          "span",
          { className: "grow" },
          `${theirs.author ?? "Someone"} has just ${what}. The history keeps theirs either way.`,
        ),
        choice("Keep mine", true),
        choice("Keep theirs", false),
      );
      find("#conflict").hidden = false;
      withdraw();
    });
    find("#conflict").hidden = true;
    if (keepMine) this.outbox.rebase(mine.change.key, theirs.id);
    else
      for (const edit of this.outbox.edits.filter(({ change }) => change.key === mine.change.key))
        this.outbox.remove(edit);
  }
}

/** Points come back from the server a little changed, through the lens and back. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) < 0.25;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  return Object.entries(b).every(([name, value]) => isSame((a as Record<string, unknown>)[name], value));
}
