import { type DetailedError, Upload } from "tus-js-client";
import { API, call, HEADERS, Refusal } from "../api";
import { find, tell } from "../dom";
import { bytesOf, type Chosen, onFilesChosen, sizeText } from "./chosen-files";

const FILES_AT_ONCE = 3;
const [LARGEST_CHUNK, SMALLEST_CHUNK] = [8 * 2 ** 20, 64 * 2 ** 10];
// Long enough for a server to restart.
const RETRY_AFTER_MS = [0, 1000, 2000, 3000, ...Array(24).fill(5000)];
let chunkSize = LARGEST_CHUNK;

interface Draft {
  id: string;
  page: string;
  saved: boolean;
}

interface Begun {
  id: string;
  path: string;
  length: number;
  offset: number;
}

/** For a new sequence, or to add files to the unsaved one in the form's data-sequence. */
export function uploadOnSubmit(form: HTMLFormElement): void {
  const [bar, counter] = [find<HTMLProgressElement>("progress", form), find("output", form)];
  const addingTo = form.getAttribute("data-sequence");
  let files: Chosen = new Map();
  onFilesChosen(find(".drop", form), (chosen) => {
    files = chosen;
    const name = form.querySelector<HTMLInputElement>("#name");
    const [first = ""] = chosen.keys();
    if (name) name.value ||= first.replace(/\/.*|\.[^./]*$/, "").slice(0, name.maxLength);
  });

  async function upload(): Promise<string> {
    if (!files.size) throw new Error("Choose a folder, a zip or some files.");
    const id = addingTo ?? (await draftFor(files, Object.fromEntries(new FormData(form)))).id;
    const listed = await call<Begun[]>("GET", `${API}sequences/${id}/uploads/`);
    // A whole file that is added again is meant to replace the first.
    const begun = new Map(
      listed.filter((each) => !addingTo || each.offset < each.length).map((each) => [each.path, each]),
    );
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
    if (page) location.assign(page);
  });
}

/** The same files find their unfinished upload again, from any browser. */
async function draftFor(files: Chosen, names: object): Promise<Draft> {
  const listing = [...files].map(([path, file]) => `${path} ${file.size} ${file.lastModified}`).join();
  // FNV-1a, since crypto.subtle is missing on plain HTTP.
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(listing))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  const key = hash.toString(16);
  const { results } = await call<{ results: Draft[] }>("GET", `${API}sequences/?upload_key=${key}`);
  const unfinished = results.find((sequence) => !sequence.saved);
  if (unfinished) return call("PATCH", `${API}sequences/${unfinished.id}/`, names);
  return call("POST", `${API}sequences/`, { ...names, upload_key: key });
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
