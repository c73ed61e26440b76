const POLL_MS = 400;

/** While a region shows a busy job, refresh it from the same address. One marked data-reload then reloads the page. */
export async function keepLive(region: HTMLElement): Promise<void> {
  while (region.querySelector("[data-busy]")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // The server may be restarting; its jobs go on afterwards.
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
    if (!fresh || fresh.hasAttribute("data-reload") !== region.hasAttribute("data-reload")) return location.reload();
    // Replacing a control in the middle of a click would swallow the click.
    if (!region.matches(":active") && region.innerHTML !== fresh.innerHTML) region.replaceChildren(...fresh.childNodes);
  }
}
