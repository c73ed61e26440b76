export const API = "/api/v1/";
// Deleting an upload needs this header, and nothing else minds it.
export const HEADERS = {
  "X-CSRFToken": document.querySelector<HTMLMetaElement>("meta[name=csrf-token]")?.content ?? "",
  "Tus-Resumable": "1.0.0",
};

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly answer: unknown,
  ) {
    super(explain(answer) || `The server answered ${status}.`);
  }
}

// Not crypto.randomUUID, which is missing on plain HTTP.
export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");

/** A request that is sent again with the same `key` is carried out once. */
export async function call<T>(method: string, url: string, body?: object, key?: string): Promise<T> {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: {
      ...HEADERS,
      ...(isJson && { "Content-Type": "application/json" }),
      ...(key && { "Idempotency-Key": key }),
    },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The server cannot be reached. Check the connection, then try again.");
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

function explain(answer: unknown): string {
  if (typeof answer === "string" && answer.startsWith("CSRF")) return "This page is out of date. Load it again.";
  if (typeof answer !== "object" || answer === null) return String(answer ?? "");
  if ("current" in answer && "detail" in answer) return String(answer.detail);
  const named = (field: string) => (/^(detail|problems|\d+)$/.test(field) ? "" : `${field.replaceAll("_", " ")}: `);
  return Object.entries(answer)
    .map(([field, problem]) => named(field) + explain(problem))
    .join(" ")
    .trim();
}
