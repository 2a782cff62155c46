import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { change, linkTo, param } from "../base/address.js";
import { useKeys } from "../base/hooks.js";
import { Icon } from "./icon.js";

export const Button = ({ icon, children, ...rest }) => html`
  <button type="button" ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}<span>${children}</span>
  </button>`;

export const IconButton = ({ icon, label, ...rest }) => html`
  <button type="button" class="icon-button" title=${label} aria-label=${label} ...${rest}>
    <${Icon} name=${icon} />
  </button>`;

/** A large button that explains itself. */
export const Way = ({ icon, name, children, ...rest }) => html`
  <button type="button" class="way" ...${rest}>
    <${Icon} name=${icon} /><span><b>${name}</b>${children}</span>
  </button>`;

/** `onValues` is given the fields' values by name, and the form. */
export function Form({ onValues, ...rest }) {
  const onSubmit = (event) => {
    event.preventDefault();
    onValues(Object.fromEntries(new FormData(event.target)), event.target);
  };
  return html`<form onSubmit=${onSubmit} ...${rest} />`;
}

export const Choice = ({ children, ...rest }) =>
  html`<label class="choice"><input ...${rest} />${children}</label>`;

/** `options` are [value, text] pairs. */
export const Select = ({ options, onChoose, ...rest }) => html`
  <select onChange=${(event) => onChoose(event.target.value)} ...${rest}>
    ${options.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
  </select>`;

/** Words to look for, which live in the address as `q`. */
export function SearchField({ label, resets, ...rest }) {
  const input = useRef();
  useKeys({ "/": () => input.current.select() });
  return html`
    <label class="filter">
      <${Icon} name="search" />
      <input ref=${input} type="search" aria-label=${label} value=${param("q")} ...${rest}
        onInput=${(event) => change({ q: event.target.value, ...resets }, "typing")} />
    </label>`;
}

/** One link for each of `views`, which lives in the address as `view`. */
export function Tabs({ views, resets }) {
  const tabs = useRef();
  useLayoutEffect(() => {
    const { offsetLeft, offsetWidth } = tabs.current.querySelector("[aria-current]");
    tabs.current.scrollLeft = offsetLeft + (offsetWidth - innerWidth) / 2; // on a phone
  }, [param("view")]);
  const tab = ([name, { label, count }], place) => html`
    <a key=${name} class="tab ${name}-tab" href=${linkTo({ view: place > 0 && name, ...resets })}
      aria-current=${name === param("view", views) ? "page" : null}>
      ${label}${count > 0 && html` <span class="tag new">${count}</span>`}
    </a>`;
  return html`
    <nav ref=${tabs} class="tabs" aria-label="Views">${Object.entries(views).map(tab)}</nav>`;
}

/** A link out of the page. Anything but http(s) stays plain text. */
export const OutLink = ({ to, children }) =>
  /^https?:\/\//i.test(to)
    ? html`<a href=${to} target="_blank" rel="noopener noreferrer">${children}</a>`
    : html`<span>${children}</span>`;

/** The text, with the first occurrence of `part` highlighted. */
export function Highlighted({ text, part }) {
  const at = part ? text.indexOf(part) : -1;
  if (at < 0) return text;
  return html`${text.slice(0, at)}<mark>${part}</mark>${text.slice(at + part.length)}`;
}

/** A paper's words, with `part` highlighted in whatever letter case they have it. */
export function Quotation({ text, part }) {
  const at = part ? text.toLowerCase().indexOf(part.toLowerCase()) : -1;
  const asQuoted = at >= 0 && text.slice(at, at + part.length);
  return html`<blockquote><${Highlighted} text=${text} part=${asQuoted} /></blockquote>`;
}
