const LEAST_INTERVAL_MS = 300;
const query = new URLSearchParams(location.search);
let pending = 0;

/** The page's address holds what it shows, so that a link shows a colleague the same. */
export const address = {
  text: (name: string) => query.get(name),

  number(name: string): number | null {
    const value = Number.parseFloat(query.get(name) ?? "");
    return Number.isFinite(value) ? value : null;
  },

  set(name: string, value: string | number | null): void {
    if (value === null) query.delete(name);
    else query.set(name, String(value));
    // Browsers refuse an address that changes with every frame.
    if (pending) return;
    pending = window.setTimeout(() => {
      pending = 0;
      history.replaceState(null, "", `?${query}`.replaceAll("%2C", ","));
    }, LEAST_INTERVAL_MS);
  },

  /** The same view of other runs. The first is the one under review. */
  of([run, ...beside]: string[]): string {
    const others = new URLSearchParams(query);
    others.delete("with");
    for (const id of beside) others.append("with", id);
    return `/runs/${run}/?${others}`;
  },
};
