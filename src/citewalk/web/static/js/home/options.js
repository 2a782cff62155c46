// The panels under the box. Each has a summary, which its button shows once something is set.

import { html } from "../../vendor/preact.js";
import { server } from "../base/server.js";
import { count, dotted, lines, shorten, sourceName } from "../base/text.js";
import { chooseSeedFiles } from "../shell/files.js";
import { Button, Choice, IconButton, Select } from "../ui/controls.js";
import { Conditions } from "./conditions.js";
import { chosenSources, draft, modeOf, openPanel, updateDraft } from "./draft.js";

const DEPTHS = Object.entries([
  "Not at all",
  "One link away",
  "Two links away",
  "Three links away",
]);
const EFFORTS = Object.entries({ quick: "Quick", normal: "Normal", thorough: "Thorough" });
const BUDGETS = [["", "By effort"], ...["250", "500", "1000", "2000"].map((most) => [most, most])];

const Field = ({ as = "input", label, name, ...rest }) => html`
  <label class="field">
    <span>${label}</span>
    <${as} value=${draft.value[name]} ...${rest}
      onInput=${(event) => updateDraft({ [name]: event.target.value })} />
  </label>`;

const Lines = (props) => html`<${Field} as="textarea" rows="3" ...${props} />`;

const Menu = ({ label, name, options }) => html`
  <label class="field">
    <span>${label}</span>
    <${Select} options=${options} value=${draft.value[name]}
      onChoose=${(value) => updateDraft({ [name]: value })} />
  </label>`;

const Dates = () => html`
  <${Field} label="From" name="after" placeholder="2019" />
  <${Field} label="Before" name="before" placeholder="2024-06" />
  <p class="hint">
    A year, a month or a day. Nothing from after the end is used, even as a step on the way.
  </p>`;

const Edited = ({ conditions }) => html`
  <div class="wide">
    <${Conditions} conditions=${conditions}
      onChange=${(edited) => updateDraft({ conditions: edited })} />
    <p class="hint">
      ${"These replace any in the request. "}
      <${Button} class="link" onClick=${() => updateDraft({ conditions: null })}>
        Read them from it instead
      <//>
    </p>
  </div>`;

const Filters = () => html`
  <div class="wide"><${Field} label="Published in" name="venue" placeholder="NeurIPS" /></div>
  <${Field} label="Cites" name="cites" placeholder="A title or an id" />
  <${Field} label="Is cited by" name="citedBy" placeholder="A title or an id" />
  <p class="hint">The request can say these too: “Lancet papers not by Smith”.</p>`;

const Criteria = () => html`
  <${Lines} label="A paper must" name="must" placeholder="report experiments" />
  <${Lines} label="A paper must not" name="mustNot" placeholder="be a survey" />
  <p class="hint">One on each line. Every paper is checked against each of them.</p>`;

const Choices = () => html`
  <div class="wide">
    <${Lines} label="The answer is one of" name="choices" placeholder="One on each line" />
  </div>`;

function Seeds({ seeds }) {
  const row = (seed) => html`
    <li key=${seed.id}>
      <span>${seed.title || seed.id}</span>
      <${IconButton} icon="close" label="Remove ${shorten(seed.title || seed.id, 40)}"
        onClick=${() => updateDraft({ seeds: seeds.filter((other) => other !== seed) })} />
    </li>`;
  return html`
    <div class="wide">
      <${Lines} label="Papers that you already have" name="named"
        placeholder="A DOI, an arXiv link, a PMID or a title on each line" />
      ${seeds.length > 0 && html`<ul class="seeds">${seeds.map(row)}</ul>`}
      <div class="inline">
        <${Button} icon="upload" onClick=${chooseSeedFiles}>Add from a file<//>
        ${seeds.length > 1 && html`
          <${Button} class="quiet" onClick=${() => updateDraft({ seeds: [] })}>Remove all<//>`}
      </div>
    </div>`;
}

function Sources({ skippedSources: skipped }) {
  const { library, sources } = server.value;
  const flip = (name) =>
    skipped.includes(name) ? skipped.filter((other) => other !== name) : [...skipped, name];
  const box = (name) => html`
    <${Choice} type="checkbox" checked=${!skipped.includes(name)}
      onChange=${() => updateDraft({ skippedSources: flip(name) })}>${sourceName(name)}<//>`;
  return html`
    <div class="wide">
      <div class="inline">
        ${library && html`<${Choice} type="checkbox" checked disabled>Library<//>`}
        ${sources.map(box)}
      </div>
      ${!sources.length && html`
        <p class="hint">
          No live service is contacted. To add one, serve with <code>--source NAME</code>.
        </p>`}
    </div>`;
}

const Effort = () => html`
  <${Menu} label="Effort" name="effort" options=${EFFORTS} />
  <${Menu} label="Follow citations" name="depth" options=${DEPTHS} />
  <${Menu} label="Papers to judge" name="maxPapers" options=${BUDGETS} />`;

const some = (amount, ...nouns) => amount > 0 && count(amount, ...nouns);

const PANELS = {
  dates: {
    icon: "calendar",
    label: "Dates",
    Panel: Dates,
    summary: ({ after, before }) =>
      shorten(dotted(after && `From ${after}`, before && `Before ${before}`), 48),
  },
  criteria: {
    icon: "criteria",
    label: "Criteria",
    only: "search",
    Panel: ({ conditions }) => html`<${conditions ? Edited : Criteria} conditions=${conditions} />`,
    summary: ({ must, mustNot, conditions }) =>
      some((conditions ?? lines(`${must}\n${mustNot}`)).length, "criterion", "criteria"),
  },
  filters: {
    icon: "filter",
    label: "Filters",
    Panel: Filters,
    summary: ({ venue, cites, citedBy }) =>
      some([venue, cites, citedBy].flatMap(lines).length, "filter"),
  },
  seeds: {
    icon: "paper",
    label: "Seed papers",
    only: "search",
    Panel: Seeds,
    summary: ({ named, seeds }) => some(lines(named).length + seeds.length, "seed paper"),
  },
  choices: {
    icon: "criteria",
    label: "Choices",
    only: "ask",
    Panel: Choices,
    summary: ({ choices }) => some(lines(choices).length, "choice"),
  },
  sources: {
    icon: "globe",
    label: "Sources",
    Panel: Sources,
    summary(draft) {
      const [chosen, all] = [chosenSources(draft).length, server.value.sources.length];
      return chosen < all && `${chosen} of ${count(all, "service")}`;
    },
  },
  effort: {
    icon: "trail",
    label: "Effort",
    only: "search",
    Panel: Effort,
    summary: ({ effort, depth, maxPapers }) =>
      dotted(
        effort !== "normal" && new Map(EFFORTS).get(effort),
        depth !== "2" && `Depth ${depth}`,
        maxPapers && `Judge ${maxPapers}`,
      ),
  },
};

export function Options() {
  const mode = modeOf(draft.value);
  const offered = Object.entries(PANELS).filter(([, panel]) => (panel.only ?? mode) === mode);
  const Open = offered.find(([name]) => name === openPanel.value)?.[1].Panel;
  const toggle = ([name, { icon, label, summary }]) => html`
    <${Button} key=${name} class=${summary(draft.value) ? "toggle set" : "toggle"} icon=${icon}
      aria-expanded=${name === openPanel.value}
      onClick=${() => (openPanel.value = name === openPanel.value ? null : name)}>
      ${summary(draft.value) || label}
    <//>`;
  return html`
    <div class="toggles">${offered.map(toggle)}</div>
    ${Open && html`<div class="panel"><${Open} ...${draft.value} /></div>`}`;
}
