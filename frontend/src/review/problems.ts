import { find, make } from "../dom";

/** A message over the views, until it is dismissed or another takes its place. */
export function announce(message: string, kind: "error" | "good" | "" = "", ...buttons: HTMLElement[]): void {
  const notice = find("#problem");
  const dismiss = make("button", { className: "link", onclick: withdraw }, "Dismiss");
  notice.className = `notice ${kind}`;
  notice.replaceChildren(make("span", { className: "grow" }, message), ...(buttons.length ? buttons : [dismiss]));
  notice.hidden = false;
}

export function withdraw(): void {
  find("#problem").hidden = true;
}

export function fail(error: unknown): void {
  announce(error instanceof Error ? error.message : String(error), "error");
}

export function withWebGl<T>(open: () => T): T | null {
  try {
    return open();
  } catch {
    fail("The 3D view needs WebGL, which this browser has turned off.");
    return null;
  }
}
