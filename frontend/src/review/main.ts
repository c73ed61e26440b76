import { find } from "../dom";
import type { ReviewData } from "./data";
import { fail } from "./problems";
import { reviewTorus } from "./torus/page";
import { openWorkbench } from "./workbench";
import "./review.css";
import "./torus/torus.css";

const data: ReviewData = JSON.parse(find("#review-data").textContent);
(data.torus ? reviewTorus(data, data.torus) : openWorkbench(data)).catch(fail);
