import { type DetailedError, Upload } from "tus-js-client";
import { API, call, HEADERS, Refusal } from "../api";
import { find, tell } from "../dom";
import { bytesOf, type Chosen, onFilesChosen, sizeText } from "./chosen-files";

const [FILES_AT_ONCE, ANNOUNCED_AT_ONCE] = [3, 1000];
const NAMES = ["name", "dataset", "subject"] as const;
const [LARGEST_CHUNK, SMALLEST_CHUNK] = [8 * 2 ** 20, 64 * 2 ** 10];
// Long enough for a server to restart.
const RETRY_AFTER_MS = [0, 1000, 2000, 3000, ...Array(24).fill(5000)];
let chunkSize = LARGEST_CHUNK;

interface Draft {
  id: string;
  page: string;
  saved: boolean;
  name: string;
  dataset: string;
  subject: string | null;
}

interface Begun {
  id: string;
  path: string;
  length: number;
  offset: number;
}

/** For a new sequence, or to add files to the one in the form's data-sequence. */
export function uploadOnSubmit(form: HTMLFormElement): void {
  const [bar, counter] = [find<HTMLProgressElement>("progress", form), find("output", form)];
  const addingTo = form.getAttribute("data-sequence");
  let files: Chosen = new Map();
  let resumed: Promise<Draft | undefined> = Promise.resolve(undefined);
  const typed = new Set<string>();
  form.addEventListener("input", ({ target }) => typed.add((target as HTMLInputElement).name));
  onFilesChosen(find(".drop", form), (chosen) => {
    files = chosen;
    if (addingTo) return;
    const [name, [first = ""]] = [find<HTMLInputElement>("#name", form), chosen.keys()];
    if (!typed.has("name")) name.value = first.replace(/\/.*|\.[^./]*$/, "").slice(0, name.maxLength);
    resumed = unfinishedWith(chosen).then(showDraft, () => undefined);
  });

  /** The same files go on with their unfinished upload, which keeps its names unless others are typed. */
  function showDraft(draft: Draft | undefined): Draft | undefined {
    for (const name of NAMES)
      if (draft && !typed.has(name)) find<HTMLInputElement>(`#${name}`, form).value = draft[name] ?? "";
    if (draft) tell(form, "good", `These files go on with the unfinished upload ${draft.name}.`);
    return draft;
  }

  async function draftId(): Promise<string> {
    await resumed;
    const draft = showDraft(await unfinishedWith(files));
    const names = Object.fromEntries(new FormData(form));
    if (!draft) return (await call<Draft>("POST", `${API}sequences/`, { ...names, upload_key: keyOf(files) })).id;
    await call("PATCH", `${API}sequences/${draft.id}/`, names);
    return draft.id;
  }

  async function upload(): Promise<string> {
    if (!files.size) throw new Error("Choose a folder, a zip or some files.");
    const id = addingTo ?? (await draftId());
    const announced = [...files].map(([path, file]) => ({ path, length: file.size }));
    for (let first = 0; first < announced.length; first += ANNOUNCED_AT_ONCE)
      await call("POST", `${API}sequences/${id}/uploads/`, {
        files: announced.slice(first, first + ANNOUNCED_AT_ONCE),
      });
    const listed = await call<Begun[]>("GET", `${API}sequences/${id}/uploads/`);
    // A whole file that is added again is meant to replace the first.
    const goesOn = (each: Begun) => (each.offset < each.length ? each.offset > 0 : !addingTo);
    const begun = new Map(listed.filter(goesOn).map((each) => [each.path, each]));
    const [waiting, failures]: [[string, File][], string[]] = [[...files], []];
    bar.max = bytesOf(files) || 1;
    bar.value = 0;
    async function sendInTurn(): Promise<void> {
      for (let next = waiting.pop(); next; next = waiting.pop()) {
        const [path, file] = next;
        let counted = 0;
        const count = (bytes: number) => {
          bar.value += bytes - counted;
          counted = bytes;
          counter.textContent = `${sizeText(bar.value)} of ${sizeText(bar.max)}`;
        };
        await send(id, path, file, begun.get(path), count).catch((error) => {
          failures.push(`${path}: ${error.message}`);
          if (!(error instanceof Refusal) || error.status > 400) waiting.length = 0; // the rest would fail too
        });
      }
    }
    await Promise.all(Array.from({ length: FILES_AT_ONCE }, sendInTurn));
    if (failures.length)
      throw new Error(`${failures[0]} What has arrived is kept, and trying again goes on from there.`);
    return (await call<Draft>("POST", `${API}sequences/${id}/unpack/`)).page;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const setBusy = (busy: boolean) => {
      find<HTMLButtonElement>("button", form).disabled = busy;
      bar.hidden = counter.hidden = !busy;
      window.onbeforeunload = busy ? (leaving) => leaving.preventDefault() : null;
    };
    tell(form);
    setBusy(true);
    const page = await upload().catch((error) => tell(form, "error", error.message));
    setBusy(false);
    if (page && addingTo) location.reload();
    else if (page) location.assign(page);
  });
}

/** By this the same files find their unfinished upload again, from any browser. */
function keyOf(files: Chosen): string {
  const listing = [...files].map(([path, file]) => `${path} ${file.size} ${file.lastModified}`).join();
  // FNV-1a, since crypto.subtle is missing on plain HTTP.
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(listing))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

async function unfinishedWith(files: Chosen): Promise<Draft | undefined> {
  const { results } = await call<{ results: Draft[] }>("GET", `${API}sequences/?upload_key=${keyOf(files)}`);
  return results.find((sequence) => !sequence.saved);
}

async function send(
  sequence: string,
  path: string,
  file: File,
  begun: Begun | undefined,
  count: (bytes: number) => void,
): Promise<void> {
  const resumable = begun?.length === file.size ? begun : undefined;
  if (resumable?.offset === file.size) return count(file.size);
  return new Promise((resolve, reject) => {
    const upload = new Upload(file, {
      endpoint: `${API}uploads/`,
      uploadUrl: resumable && `${API}uploads/${resumable.id}/`,
      metadata: { sequence, path },
      headers: { "X-CSRFToken": HEADERS["X-CSRFToken"] },
      chunkSize,
      uploadDataDuringCreation: file.size > 0 && file.size <= SMALLEST_CHUNK,
      storeFingerprintForResuming: false,
      retryDelays: RETRY_AFTER_MS,
      onShouldRetry: ({ originalRequest, originalResponse }) => {
        const status = originalResponse?.getStatus() ?? 0;
        // A proxy on the way may take less. Some say so, and some only cut the connection.
        const tooLarge =
          originalRequest.getMethod() === "PATCH" && [0, 413].includes(status) && chunkSize > SMALLEST_CHUNK;
        if (tooLarge) upload.options.chunkSize = chunkSize = Math.max(chunkSize / 4, SMALLEST_CHUNK);
        return tooLarge || [0, 409, 502, 503, 504].includes(status);
      },
      onProgress: count,
      onSuccess: () => resolve(),
      onError: (error) => {
        const response = (error as DetailedError).originalResponse;
        const isJson = response?.getHeader("Content-Type")?.includes("json");
        reject(
          response
            ? new Refusal(response.getStatus(), isJson ? JSON.parse(response.getBody()) : null)
            : new Error("The connection was lost."),
        );
      },
    });
    upload.start();
  });
}
