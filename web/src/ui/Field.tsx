import { type ComponentProps, type ReactNode, useId } from "react";

interface Labelled {
  label: string;
  hint?: string;
}

interface ControlProps {
  id: string;
  className: string;
  "aria-describedby": string | undefined;
}

function Field({
  label,
  hint,
  children,
}: Labelled & { children: (props: ControlProps) => ReactNode }): ReactNode {
  const id = useId();
  const hintId = hint && `${id}-hint`;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, className: "input", "aria-describedby": hintId })}
      {hint && (
        <p id={hintId} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function InputField({ label, hint, ...input }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => <input autoComplete="off" spellCheck={false} {...control} {...input} />}
    </Field>
  );
}

export function TextField({ label, hint, ...text }: Labelled & ComponentProps<"textarea">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => <textarea autoCapitalize="off" spellCheck={false} {...control} {...text} />}
    </Field>
  );
}

export function SelectField({ label, hint, ...select }: Labelled & ComponentProps<"select">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => <select {...control} {...select} />}
    </Field>
  );
}
