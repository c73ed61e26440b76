import type { Change } from "./kinds";

/** `base` is the revision that its author saw. By its `mark`, the server knows an edit that is sent twice. */
export interface Unsaved {
  change: Change;
  mark: string;
  base: number;
  order?: number;
}

/** Edits that the server does not have yet, in order. They are in the browser's storage, so a closed tab loses none. */
export class Outbox {
  edits: Unsaved[];

  constructor(readonly prefix: string) {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
    this.edits = names.map((name) => JSON.parse(localStorage[name])).sort((a, b) => a.order - b.order);
  }

  add(edit: Unsaved): void {
    edit.order = Math.max(Date.now(), (this.edits.at(-1)?.order ?? 0) + 1);
    this.edits.push(edit);
    this.write(edit);
  }

  remove(edit: Unsaved): void {
    this.edits = this.edits.filter((each) => each !== edit);
    localStorage.removeItem(this.prefix + edit.mark);
  }

  /** The waiting edits of a key now build on this revision. */
  rebase(key: string, base: number): void {
    for (const edit of this.edits) if (edit.change.key === key) this.write(Object.assign(edit, { base }));
  }

  private write(edit: Unsaved): void {
    localStorage.setItem(this.prefix + edit.mark, JSON.stringify(edit));
  }
}
