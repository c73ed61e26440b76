const POLL_MS = { usual: 1000, fast: 250, slowest: 3000 };
// Each look takes processor time from the job, so they are at least this share of the wait so far apart.
const SHARE_OF_WAIT = 0.03;

/** While a region shows a busy job, refresh it from the same address. */
export async function keepLive(region: HTMLElement): Promise<void> {
  while (region.querySelector("[data-busy]")) {
    const least = region.dataset.live === "fast" ? POLL_MS.fast : POLL_MS.usual;
    const pause = Math.min(Math.max(least, SHARE_OF_WAIT * performance.now()), POLL_MS.slowest);
    await new Promise((resolve) => setTimeout(resolve, pause));
    // A reload would lose what is being typed in a dialog.
    if (!document.hidden && !document.querySelector("dialog[open]")) await refresh(region);
  }
}

/** A region marked data-reload reloads the whole page when it goes. */
export async function refresh(region: HTMLElement): Promise<void> {
  // The server may be restarting; its jobs go on afterwards.
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
  if (!fresh || fresh.hasAttribute("data-reload") !== region.hasAttribute("data-reload")) return location.reload();
  // Replacing a control in the middle of a click would swallow the click.
  if (region.matches(":active") || region.innerHTML === fresh.innerHTML) return;
  region.replaceChildren(...fresh.childNodes);
}
