import { find } from "../dom";
import { download, type ReviewData } from "./data";
import { reviewJoints } from "./joints-page";
import { reviewTorus } from "./torus-page";
import { fail, openRun } from "./transport";
import "./review.css";

async function start(): Promise<void> {
  const data: ReviewData = JSON.parse(find("#review-data").textContent);
  const [run, evaluation] = await Promise.all([
    openRun(data),
    data.evaluation ? download(data.evaluation).then((response) => response.json()) : null,
  ]);
  if (data.torus) await reviewTorus(run, data.torus, evaluation);
  else reviewJoints(run, evaluation);
}

start().catch(fail);
