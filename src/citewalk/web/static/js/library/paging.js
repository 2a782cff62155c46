// Long lists come from the server a page at a time. The page's number lives in the address.

import { html, useEffect } from "../../vendor/preact.js";
import { linkTo, param } from "../base/address.js";
import * as api from "../base/api.js";
import { useFetched } from "../base/hooks.js";
import { server } from "../base/server.js";
import { number } from "../base/text.js";

const PAGE = 25;
const pageNow = () => Math.max(parseInt(param("page")) || 1, 1);

/** It is read again whenever the library changes. */
export const usePage = (path, values) =>
  useFetched(
    api.withQuery(path, { ...values, offset: (pageNow() - 1) * PAGE, limit: PAGE }),
    server.value,
  );

export function Pager({ total }) {
  const [page, last] = [pageNow(), Math.max(Math.ceil(total / PAGE), 1)];
  useEffect(() => void (page > last && location.replace(linkTo({ page: last }))), [page, last]);
  const link = (to, text) =>
    to >= 1 &&
    to <= last &&
    html`
      <a class="button" href=${linkTo({ page: to > 1 && to })} onClick=${() => scrollTo(0, 0)}>
        ${text}
      </a>`;
  if (last === 1) return null;
  return html`
    <nav class="pager" aria-label="Pages">
      ${link(page - 1, "Previous")}
      <span class="hint">Page ${number(page)} of ${number(last)}</span>
      ${link(page + 1, "Next")}
    </nav>`;
}
