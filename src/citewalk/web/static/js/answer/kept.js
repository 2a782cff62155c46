// The latest questions with their answers, which only this browser keeps.

import { go } from "../base/address.js";
import { remembered } from "../base/memory.js";

const KEPT = 100;
/** Each is {id, at, asked}, with the `origin` whose papers were asked, if any, and once it is
 * answered, `reply`. */
export const answers = remembered("answers", []);

const without = (id) => answers.value.filter((kept) => kept.id !== id);

export const keepAnswer = (kept) => (answers.value = [kept, ...without(kept.id)].slice(0, KEPT));

export const forgetAnswer = (id) => (answers.value = without(id));

export function ask(asked, origin) {
  const at = Date.now();
  keepAnswer({ id: at.toString(36), at, asked, origin });
  go(`#/answers/${at.toString(36)}`);
}
