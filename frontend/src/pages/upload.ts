import { find, showProblem } from "../dom";

const FILES_AT_ONCE = 4;

interface Draft {
  id: string;
  page: string;
}

export function uploadOnSubmit(form: HTMLFormElement): void {
  const pickers = [...form.querySelectorAll<HTMLInputElement>("input[type=file]")];
  const [name, dataset, fps] = ["#name", "#dataset", "#fps"].map((id) => find<HTMLInputElement>(id, form));
  const bar = find<HTMLProgressElement>("progress", form);
  const button = find<HTMLButtonElement>("button", form);
  const notice = find(".notice", form);
  const csrfToken = find<HTMLInputElement>("[name=csrfmiddlewaretoken]", form).value;
  // After a failure, a second try sends only the files that did not arrive.
  let draft: Draft | null = null;
  let sent = new Set<File>();

  function request<T>(method: string, path: string, body?: File | object, onProgress?: (bytes: number) => void) {
    return send<T>(method, form.action + path, csrfToken, body, onProgress);
  }

  function startAfresh(): void {
    if (draft) request("DELETE", `${draft.id}/`).catch(() => "the server discards it in time");
    draft = null;
    sent = new Set();
  }

  async function upload(): Promise<string> {
    const files = pickers.flatMap((picker) => [...(picker.files ?? [])]);
    if (!files.length) throw new Error("Choose a folder, a zip or some files.");
    draft ??= await request<Draft>("POST", "", { name: name.value, dataset: dataset.value });
    const { id } = draft;
    const waiting = files.filter((file) => !sent.has(file));
    bar.max = waiting.reduce((bytes, file) => bytes + file.size, 1);
    bar.value = 0;
    const sendInTurn = async () => {
      for (let file = waiting.pop(); file; file = waiting.pop()) {
        const path = (file.webkitRelativePath || file.name).split("/").map(encodeURIComponent).join("/");
        await request("PUT", `${id}/files/${path}/`, file, (bytes) => {
          bar.value += bytes;
        });
        sent.add(file);
      }
    };
    for (const outcome of await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, sendInTurn))) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
    return (await request<Draft>("POST", `${id}/finish/`, { fps: fps.value || null })).page;
  }

  for (const field of [name, dataset, ...pickers]) field.addEventListener("change", startAfresh);
  for (const picker of pickers) {
    picker.addEventListener("change", () => {
      for (const other of pickers) if (other !== picker) other.value = "";
      const [first] = picker.files ?? [];
      const suggestion = first?.webkitRelativePath.split("/")[0] || first?.name.match(/(.*)\.zip$/i)?.[1];
      name.value ||= suggestion?.slice(0, name.maxLength) ?? "";
    });
  }
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const setBusy = (busy: boolean) => {
      for (const control of [button, name, dataset, ...pickers]) control.disabled = busy;
      bar.hidden = !busy;
    };
    notice.hidden = true;
    setBusy(true);
    try {
      location.assign(await upload());
    } catch (error) {
      showProblem(notice, error);
      setBusy(false);
    }
  });
}

/** With XMLHttpRequest, because fetch does not report an upload's progress. */
function send<T>(
  method: string,
  url: string,
  csrfToken: string,
  body?: File | object,
  onProgress?: (newBytes: number) => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let reported = 0;
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken);
    request.setRequestHeader("Content-Type", body instanceof File ? "application/octet-stream" : "application/json");
    request.upload.onprogress = ({ loaded }) => {
      onProgress?.(loaded - reported);
      reported = loaded;
    };
    request.onerror = () => reject(new Error("The connection was lost. Press Upload to go on."));
    request.onload = () => {
      const problems = Object.values(request.response ?? {}).join(" ");
      if (request.status < 300) resolve(request.response);
      else reject(new Error(problems || `The server answered ${request.status} ${request.statusText}.`));
    };
    request.send(body instanceof File ? body : JSON.stringify(body));
  });
}
