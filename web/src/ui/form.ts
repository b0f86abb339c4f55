/** Reading what was typed into a form, and pointing at the field that an error is about. */

/** `field` is the `name` of a form's control. A dialog shows that control, and names it by its label. */
class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

/** Undefined for a field that is empty or absent. What `parse` throws is blamed on the field. */
export function readField<Value>(
  form: FormData,
  field: string,
  parse: (text: string) => Value,
): Value | undefined {
  const text = form.get(field)?.toString().trim();
  try {
    return text ? parse(text) : undefined;
  } catch (error) {
    throw new FieldError(field, (error as Error).message);
  }
}

/** The control that an error of ours or of the server's names, such as `users` for "users.2". */
export function controlAtFault(form: HTMLFormElement | null, error: object | null): HTMLInputElement | null {
  if (!form || !error || !("field" in error) || typeof error.field !== "string") return null;
  const named = (name = ""): HTMLInputElement | null => form.querySelector(`[name="${CSS.escape(name)}"]`);
  return named(error.field) ?? named(error.field.split(".")[0]);
}

/** The error's message, under the label that the reader sees in place of the API's name for the field. */
export function describeFault(error: { message: string }, control: HTMLInputElement | null): string {
  const label = control?.labels?.[0]?.textContent ?? control?.ariaLabel;
  if (!label || !("field" in error)) return error.message;
  const message = error.message.replace(`${error.field}: `, "");
  return `${label.replace(/^./, (first) => first.toUpperCase())}: ${message}`;
}

/** A control in a collapsed section can take neither the focus nor the browser's own message. */
export function reveal(control: Element): void {
  const section = control.closest("details:not([open])");
  if (!section) return;
  section.setAttribute("open", "");
  reveal(control);
}
