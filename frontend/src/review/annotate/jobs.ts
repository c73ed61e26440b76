import { call, Refusal } from "../../api";

export interface WithJob {
  id: string;
  job: { status: string; error: string; no_worker: boolean };
}

/** Ask after something until its job ends, through any break in the connection. `onNews` gets each answer before that. */
export async function untilEnded<T extends WithJob>(
  url: string,
  everyMs: number,
  onNews: (latest: T) => unknown,
): Promise<T> {
  for (;;) {
    const latest = await call<T>("GET", url).catch((error) => {
      if (error instanceof Refusal && error.status < 500) throw error;
    });
    if (latest && !["queued", "running"].includes(latest.job.status)) return latest;
    if (latest) await onNews(latest);
    await new Promise((resolve) => setTimeout(resolve, latest ? everyMs : 2000));
  }
}
