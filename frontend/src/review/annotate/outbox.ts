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

  constructor(private readonly prefix: string) {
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

  /** The waiting edits of a key that built on one revision now build on another. */
  rebase(key: string, from: number, base: number): void {
    for (const edit of this.edits)
      if (edit.change.key === key && edit.base === from) this.write(Object.assign(edit, { base }));
  }

  private write(edit: Unsaved): void {
    localStorage.setItem(this.prefix + edit.mark, JSON.stringify(edit));
  }
}
