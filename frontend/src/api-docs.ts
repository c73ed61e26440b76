import { find } from "./dom";

declare const SwaggerUIBundle: (options: object) => void;

SwaggerUIBundle({ domNode: find("#api"), url: find("#api").dataset.schema, validatorUrl: null, docExpansion: "none" });
