import { find, make } from "../../dom";
import { untilReleased } from "../controls";
import { type Annotation, type Change, describe, frameOf, framesText, type Revision } from "./kinds";

/** Go to an annotation that two people have changed, and ask whose to keep. Resolves to true for this user's. */
export async function askWhoseToKeep(
  mine: Change,
  theirs: Revision,
  show: (frame: number, versions: Annotation[]) => void,
): Promise<boolean> {
  const [notice, who] = [find("#conflict"), theirs.author ?? "Someone"];
  const versions = [mine, theirs].filter((each): each is Annotation => each.data !== null);
  if (!versions.length) return false; // both removed it
  const go = () => show(frameOf(versions[0]), versions);
  const version = (className: string, owner: string, change: Change) =>
    make(
      "span",
      {},
      make("strong", { className }, `${owner}: `),
      change.data ? `${describe(change)}, at ${framesText(change)}` : "removed",
    );
  await untilReleased(); // the frame must not change under a drag
  go();
  const keepMine = await new Promise<boolean>((resolve) => {
    const button = (text: string, onclick: () => void) => make("button", { className: "plain", onclick }, text);
    notice.replaceChildren(
      make("span", {}, `${who} has just changed this too. The history keeps theirs either way.`),
      version("mine", "Yours", mine),
      version("theirs", who, theirs),
      make(
        "span",
        { className: "row" },
        button("Keep mine", () => resolve(true)),
        button("Keep theirs", () => resolve(false)),
        button("Show", go),
      ),
    );
    notice.hidden = false;
  });
  notice.hidden = true;
  return keepMine;
}
