interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  value: string | undefined;
  onChange: (value: string) => void;
  required?: boolean;
  autoFocus?: boolean;
  /** Takes two columns. */
  wide?: boolean;
}

export function Field({ label, hint, value = "", onChange, wide, ...rest }: FieldProps) {
  return (
    <label className="remote-field" data-wide={wide || undefined}>
      {label}
      <input
        className="field"
        spellCheck={false}
        autoComplete="off"
        placeholder={hint}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
    </label>
  );
}
