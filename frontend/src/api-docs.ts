import { HEADERS } from "./api";
import { find } from "./dom";

declare const SwaggerUIBundle: (options: object) => void;

SwaggerUIBundle({
  domNode: find("#api"),
  url: find("#api").dataset.schema,
  validatorUrl: null,
  docExpansion: "none",
  // So that whoever is logged in can try a request out.
  requestInterceptor: (request: { headers: object }) => ({ ...request, headers: { ...HEADERS, ...request.headers } }),
});
