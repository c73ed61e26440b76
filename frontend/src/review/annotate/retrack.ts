import { API, call } from "../../api";
import { find, make } from "../../dom";
import { address } from "../address";
import type { Commands } from "../controls";
import { downloadJson, type ReviewData } from "../data";
import { announce, fail, withdraw } from "../problems";
import type { Preview } from "../run";
import type { Store } from "./store";

interface Child {
  id: string;
  has_preview: boolean;
  job: { status: string; stage: string; error: string; no_worker: boolean };
}

/** Start a child run, and show it beside its parent when it is done. Its poses go to `show` before that. */
export function bindRetrack(data: ReviewData, store: Store, commands: Commands, show: (poses: Preview) => void): void {
  const button = find<HTMLButtonElement>("#retrack");

  async function retrack(): Promise<void> {
    await store.flush();
    let child = await call<Child>("POST", `${API}runs/${data.runs[0].id}/retrack/`);
    const url = `${API}runs/${child.id}/`;
    const cancel = make(
      "button",
      { className: "link", onclick: () => call("POST", `${url}cancel/`).catch(fail) },
      "Cancel",
    );
    announce("Re-tracking…", "", cancel);
    let isShown = false;
    while (["queued", "running"].includes(child.job.status)) {
      if (child.job.no_worker) find("#problem span").textContent = "No worker is running. The re-track waits for one.";
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (!isShown && child.has_preview) {
        isShown = true;
        show(await downloadJson<Preview>(`${url}files/preview.json/`).catch(() => ({}))); // it goes when the run is done
        announce("These are the new poses. Saving the run…", "", cancel);
      }
      child = await call<Child>("GET", url);
    }
    if (child.job.status !== "done") show({});
    if (child.job.error) throw new Error(child.job.error);
    if (child.job.status === "done") location.assign(address.of([child.id, data.runs[0].id]));
    else withdraw();
  }

  commands.add(
    "R",
    "Re-track with the corrections, into a new run",
    async () => {
      if (button.disabled) return;
      button.disabled = true;
      await retrack().catch(fail);
      button.disabled = false;
    },
    "#retrack",
  );
}
