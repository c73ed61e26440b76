import { API, call, newKey, Refusal } from "../../api";
import { find } from "../../dom";
import type { ReviewData } from "../data";
import { announce, fail } from "../problems";
import { type Annotation, type Change, frameOf, type Revision } from "./kinds";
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
  /** Resolves to whether this user's edit is to replace a colleague's. */
  onConflict = async (_mine: Change, _theirs: Revision) => false;
  /** The colleague's revision, for as long as that question is open. */
  contested: Revision | null = null;
  readonly url: string;
  readonly query: string;
  /** Of the names under which the browser keeps this user's work on this sequence. */
  readonly prefix: string;
  private readonly saved = new Map<string, Revision>();
  private readonly outbox: Outbox;
  private readonly steps: { undo: Step[]; redo: Step[] };
  /** From a key and a base to the revision that this user has since made of it, or has chosen to replace. */
  private readonly successors = new Map<string, number>();
  private current: Annotation[] | null = null;
  private saving: Promise<void> | null = null;
  private trouble = "";
  private since = 0;

  constructor(private readonly data: ReviewData) {
    this.url = `${API}sequences/${data.sequence}/annotations/`;
    this.query = `version=${data.version}&pixels=proxy`;
    this.prefix = `posefold:${data.user}:${data.sequence}:`;
    this.outbox = new Outbox(this.prefix);
    if (!data.canEdit) this.outbox.edits = []; // they wait for a page that can send them
    this.steps = JSON.parse(sessionStorage.getItem(this.prefix) ?? '{"undo": [], "redo": []}');
    addEventListener("beforeunload", (event) => this.outbox.edits.length && event.preventDefault());
  }

  /** Load them, send what an earlier visit left unsaved, and keep up with colleagues. */
  async start(): Promise<void> {
    await this.look();
    this.changed();
    setInterval(() => document.hidden || this.look(), LOOK_EVERY_MS);
  }

  async look(): Promise<void> {
    const revisions = await call<Revision[]>("GET", `${this.url}?${this.query}&since=${this.since}`).catch(() => []);
    for (const revision of revisions) this.keep(revision);
    this.since = Math.max(this.since, revisions.at(-1)?.id ?? 0);
    if (revisions.length) this.notify();
  }

  get isSaving(): boolean {
    return this.saving !== null;
  }

  /** In the order of their frames. Swaps of other runs, and the pins, marks and labels of other people, are left out. */
  all(): readonly Annotation[] {
    if (this.current) return this.current;
    const latest = new Map<string, Change>([
      ...this.saved,
      ...this.outbox.edits.map(({ change }) => [change.key, change] as const),
    ]);
    const isShown = (each: Change): each is Annotation => {
      if (each.data === null) return false;
      if (each.kind === "ignore" || each.kind === "comment") return true;
      if (each.kind === "swap") return each.data.run === this.data.runs[0].id;
      return each.data.identity === this.ownerAt(frameOf(each)).identity;
    };
    this.current = [...latest.values()].filter(isShown).sort((a, b) => frameOf(a) - frameOf(b));
    return this.current;
  }

  /** What makes a mark in this frame one of the person under review. The main person's have no identity. */
  ownerAt(frame: number): { identity?: number } {
    const identity = this.data.identities.findLast(([first]) => first <= frame)?.[1] ?? 1;
    return identity === 1 ? {} : { identity };
  }

  get(key: string): Change | undefined {
    return this.outbox.edits.filter(({ change }) => change.key === key).at(-1)?.change ?? this.saved.get(key);
  }

  /** The revision behind what the user sees of a key. An edit that takes time notes it when it begins. */
  baseOf(key: string): number {
    return this.outbox.edits.findLast(({ change }) => change.key === key)?.base ?? this.saved.get(key)?.id ?? 0;
  }

  /** As one step of undoing. Without a `base`, it builds on what is shown now. */
  edit(changes: Change[], base?: number): void {
    this.steps.undo.push(changes.map((after) => ({ before: this.stateOf(after), after })));
    this.steps.redo = [];
    for (const change of changes) this.send(change, base);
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

  private send(change: Change, base = this.baseOf(change.key)): void {
    const successor = this.successors.get(`${change.key} ${base}`) ?? 0;
    if (successor > base) this.send(change, successor);
    else this.outbox.add({ change, mark: newKey(), base });
  }

  /** Edits that began where this one did, sent or not, now build on a later revision. */
  private rebase({ change, base }: Unsaved, revision: Revision): void {
    this.successors.set(`${change.key} ${base}`, revision.id);
    this.outbox.rebase(change.key, base, revision.id);
  }

  private keep(revision: Revision): void {
    if (revision.id > (this.saved.get(revision.key)?.id ?? 0)) this.saved.set(revision.key, revision);
  }

  private changed(): void {
    this.steps.undo = this.steps.undo.slice(-200);
    sessionStorage.setItem(this.prefix, JSON.stringify(this.steps));
    if (this.outbox.edits.length) this.saving ??= this.saveAll();
    this.notify();
  }

  private notify(): void {
    this.current = null;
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
      this.notify();
      if (failures)
        await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS[failures - 1] ?? RETRY_AFTER_MS.at(-1)));
    }
    this.saving = null;
  }

  /** Resolves to why it must be tried again, if it must. */
  private async save(edit: Unsaved): Promise<string> {
    const { change, mark, base } = edit;
    try {
      const revision = await call<Revision>("POST", `${this.url}?${this.query}`, { ...change, mark, base });
      this.keep(revision);
      this.outbox.remove(edit);
      this.rebase(edit, revision);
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
    [this.contested, this.trouble] = [theirs, "choose whose to keep"];
    this.notify();
    const keepMine = await this.onConflict(this.get(theirs.key) ?? mine.change, theirs);
    this.contested = null;
    if (keepMine) this.rebase(mine, theirs);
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
