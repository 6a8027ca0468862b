// Takes steps on a page as a user would, and writes what it sees after each into the document.
// It is added to a copy of the page, with its steps in `#steps`.

/** @typedef {[action: string, ...words: string[]]} Step */

/** @type {string[]} */
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(`${event.violatedDirective} ${event.blockedURI}`));

/** @type {(selector: string) => HTMLElement} */
export const one = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(selector: string) => Element[]} */
export const all = (selector) => [...document.querySelectorAll(selector)];

/**
 * @param {Record<string, (...words: string[]) => void>} actions
 * @param {() => object} observe
 */
export function drive(actions, observe) {
  addEventListener("load", () => {
    const seen = [];
    try {
      for (const [action, ...words] of /** @type {Step[]} */ (JSON.parse(one("#steps").textContent ?? ""))) {
        actions[action](...words);
        seen.push(observe());
      }
      if (all("path[d*=NaN], [x=NaN], [cx=NaN], [cy=NaN], [transform*=NaN]").length > 0)
        errors.push("a coordinate is not a number");
    } catch (error) {
      errors.push(String(error));
    }
    // Hexadecimal digits pass through the dump of the document unchanged.
    const bytes = new TextEncoder().encode(JSON.stringify({ errors, seen }));
    const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    document.documentElement.replaceChildren(`seen:${digits}:`);
  });
}
